// The in-place and out= forms of the reductions, scans, sorts and softmax.

#include <tuple>

#include <opyard/layers/autograd.h>
#include <opyard/opyard.h>

#include "harness/allocation_count.h"
#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

using enum ScalarType;
using Pair = std::tuple<Tensor, Tensor>;

/// `write(out)` must come within `tolerance` of `expected` and allocate nothing, whatever the strides of
/// `out`.
void check_out(const Tensor& expected, const std::function<void(const Tensor&)>& write,
               double tolerance = 0) {
  for (const Arrangement of_out : all_arrangements) {
    CAPTURE(of_out);
    const Tensor out = arranged(shape_of(expected), expected.dtype(), of_out);
    const Shape strides = strides_of(out);
    CHECK(allocations_in([&] { write(out); }) == 0);
    CHECK(allclose(out, expected, tolerance, tolerance, /*equal_nan=*/true));
    CHECK(strides_of(out) == strides);
  }
}

/// Likewise for values and indices, whose strides differ.
void check_outs(const Pair& expected, const std::function<void(const Tensor&, const Tensor&)>& write) {
  const Tensor& wanted_values = std::get<0>(expected);
  for (std::size_t i = 0; i < 3; ++i) {
    CAPTURE(i);
    const Tensor values = arranged(shape_of(wanted_values), wanted_values.dtype(), all_arrangements[i]);
    const Tensor indices = arranged(shape_of(wanted_values), Int64, all_arrangements[(i + 1) % 3]);
    CHECK(allocations_in([&] { write(values, indices); }) == 0);
    CHECK(equal(values, wanted_values));
    CHECK(equal(indices, std::get<1>(expected)));
  }
}

/// Calls `check(x, dim)` for small and threaded samples of every arrangement, along each dimension.
void for_each_sample(ScalarType dtype, const std::function<void(const Tensor&, std::int64_t)>& check) {
  for (const Shape& shape : {Shape{3, 4, 5}, Shape{2, 37, 1100}, Shape{2500, 30}, Shape{7, 1}}) {
    for (const Arrangement arrangement : all_arrangements) {
      const Tensor x = sample(shape, dtype, arrangement);
      for (std::int64_t dim = 0; dim < x.dim(); ++dim) {
        CAPTURE(dtype, shape, arrangement, dim);
        check(x, dim);
      }
    }
  }
}

TEST_CASE("reductions allocate nothing, on any strides") {
  for_each_sample(GENERATE(Int32, Float32), [](const Tensor& x, std::int64_t dim) {
    const Tensor dense = x.contiguous();
    check_out(sum(dense, {dim}), [&](const Tensor& out) { sum_out(out, x, {dim}); });
    check_out(amax(dense, {dim}, true), [&](const Tensor& out) { amax_out(out, x, {dim}, true); });
    check_out(argmin(dense, dim), [&](const Tensor& out) { argmin_out(out, x, dim); });
    check_out(all(dense, dim), [&](const Tensor& out) { all_out(out, x, dim); });
    check_outs(max(dense, dim), [&](const Tensor& a, const Tensor& b) { max_out(a, b, x, dim); });
    check_outs(min(dense, dim, true), [&](const Tensor& a, const Tensor& b) { min_out(a, b, x, dim, true); });
    if (x.dtype() == Int32) {
      check_out(prod(dense, dim), [&](const Tensor& out) { prod_out(out, x, dim); });
    } else {
      check_out(mean(dense, {dim}), [&](const Tensor& out) { mean_out(out, x, {dim}); }, 1e-6);
      check_out(var(dense, {dim}, false), [&](const Tensor& out) { var_out(out, x, {dim}, false); }, 1e-6);
    }
    if (dim > 0) return;
    check_out(sum(dense), [&](const Tensor& out) { sum_out(out, x); });
    check_out(max(dense), [&](const Tensor& out) { max_out(out, x); });
    check_out(any(dense), [&](const Tensor& out) { any_out(out, x); });
    check_out(argmax(dense), [&](const Tensor& out) { argmax_out(out, x); });
  });
}

TEST_CASE("a reduction of no terms fills an out of any strides") {
  const Tensor none = zeros({3, 0, 4});
  check_out(ones({3, 4}), [&](const Tensor& out) { prod_out(out, none, 1); });
}

TEST_CASE("the index of an extreme among all elements counts in row-major order, on any strides") {
  const Shape shape =
      GENERATE(Shape{2, 3}, Shape{2, 5000}, Shape{5000, 2}, Shape{3, 2, 700}, Shape{300, 301});
  const Tensor row_major = uniform_tensor(shape, Int32, -200, 200).to(Float32);
  const Tensor with_nans = row_major.masked_fill(row_major == 7, std::numeric_limits<double>::quiet_NaN());
  for (const Tensor& dense : {row_major, with_nans, zeros(shape)}) {
    for (const Arrangement arrangement : {Arrangement::ColumnMajor, Arrangement::WithGaps}) {
      CAPTURE(shape, arrangement);
      const Tensor x = arranged(shape, Float32, arrangement).copy_(dense);
      CHECK(argmax(x).item<std::int64_t>() == argmax(dense).item<std::int64_t>());
      CHECK(argmin(x).item<std::int64_t>() == argmin(dense).item<std::int64_t>());
    }
  }
}

TEST_CASE("cumsum allocates nothing, on any strides and in place") {
  for_each_sample(GENERATE(Int16, Int64, BFloat16, Float32), [](const Tensor& x, std::int64_t dim) {
    const Tensor expected =
        cumsum(x.to(Float64).contiguous(), dim).to(x.dtype() == Int16 ? Int64 : x.dtype());
    check_out(expected, [&](const Tensor& out) { cumsum_out(out, x, dim); });
    check_out(expected, [&](const Tensor& out) { out.copy_(x).cumsum_(dim); });
  });
}

TEST_CASE("softmax allocates nothing, on any strides and over its input") {
  for_each_sample(GENERATE(BFloat16, Float32), [](const Tensor& whole, std::int64_t dim) {
    const Tensor& x = whole.div_(32);
    const Tensor exact = log_softmax(x.to(Float64).contiguous(), dim);
    const double tolerance = x.dtype() == Float32 ? 1e-6 : 1e-2;
    check_out(exp(exact).to(x.dtype()), [&](const Tensor& out) { softmax_out(out, x, dim); }, tolerance);
    check_out(
        exact.to(x.dtype()), [&](const Tensor& out) { _log_softmax_out(out, out.copy_(x), dim, false); },
        tolerance);
  });
}

TEST_CASE("sort and topk allocate nothing, on any strides") {
  for_each_sample(Float32, [](const Tensor& x, std::int64_t dim) {
    const Tensor dense = x.contiguous();
    check_outs(sort(dense, dim, true),
               [&](const Tensor& a, const Tensor& b) { sort_out(a, b, x, dim, true); });
    check_outs(topk(dense, 1, dim), [&](const Tensor& a, const Tensor& b) { topk_out(a, b, x, 1, dim); });
  });
}

TEST_CASE("a form with two results returns its targets, and resizes, casts or stages each as it needs") {
  const Tensor x = tensor_of({3, 1, 2}, {3});
  const Tensor values = empty({0}, {.dtype = Float64});
  const Tensor indices = empty({0}, {.dtype = Int64});
  const std::tuple<const Tensor&, const Tensor&> results = topk_out(values, indices, x, 2);
  CHECK(&std::get<0>(results) == &values);
  CHECK(&std::get<1>(results) == &indices);
  check_elements(values, {3, 2});
  check_elements(indices, {0, 2});

  sort_out(x, indices, x);
  check_elements(x, {1, 2, 3});
  check_elements(indices, {1, 2, 0});
}

TEST_CASE("a refused form with two results writes and resizes neither") {
  const Tensor x = tensor_of({3, 1, 2}, {3}, Int64);
  const Tensor out = tensor_of({7, 8, 9, 6}, {4}, Int64);
  const Tensor truths = zeros({3}, {.dtype = Bool});
  CHECK_ERROR(ArgumentError, sort_out(out, truths, x), "aten::sort.values", "bool", "'indices'");
  CHECK_ERROR(ArgumentError, sort_out(out, out, x), "'values' and 'indices' overlap");
  CHECK_ERROR(ArgumentError, sort_out(out.slice(0, 0, 3), out.slice(0, 1), x), "overlap");
  CHECK_ERROR(ArgumentError, sort_out(out.slice(0, 0, 0), out.slice(0, 1), x), "overlap");
  CHECK_ERROR(ArgumentError, topk_out(out, x.clone(), x, 4), "aten::topk.values", "'k' is 4");
  CHECK_ERROR(GradientError, max_out(empty({}), out, ones({3}).requires_grad_(), 0), "'max' cannot be given");
  check_elements(out, {7, 8, 9, 6});
}

TEST_CASE("the out= form of a composite is served by an override of it, or of the operator that it calls") {
  const Tensor x = ones({2});
  const auto sevens = [](BoxedCall& call) { call.add_result(full({2}, 7.0)); };
  const std::pair<const char*, const char*> overrides[] = {
      {"softmax.int", "CPU"}, {"softmax.int", "CompositeImplicitAutograd"}, {"_softmax", "CPU"}};
  for (const auto& [op, at] : overrides) {
    CAPTURE(op, at);
    Library library("aten");
    const Registration added = library.impl(op, key(at), sevens);
    check_elements(softmax(x, 0), {7, 7});
    check_elements(softmax_out(empty({2}), x, 0), {7, 7});
    added.remove();
    check_out(full({2}, 0.5), [&](const Tensor& out) { softmax_out(out, x, 0); });
  }
}

}  // namespace
}  // namespace opyard
