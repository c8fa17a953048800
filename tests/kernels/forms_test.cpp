// What the in-place and out= forms do about overlaps, casts, shapes and overrides, and what they cost.

#include <opyard/layers/profiler.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/form_checks.h"

namespace opyard {
namespace {

using enum ScalarType;

/// Whether `self.add_(other)` goes through a temporary. Either way it must be right.
bool copies_to_add(const Tensor& self, const Tensor& other) {
  const Numbers expected = elements((self + other).to(self.dtype()));
  CHECK(self.add_(other).is_same(self));
  check_elements(self, expected);
  return allocations_in([&] { self.add_(other); }) > 0;
}

TEST_CASE("element-wise forms allocate nothing, on any strides") {
  const Shape shape = GENERATE(Shape{1}, Shape{3, 5}, Shape{300, 301});
  for (const ScalarType dtype : {Int32, BFloat16, Float32}) {
    for (const Arrangement arrangement : all_arrangements) {
      CAPTURE(shape, dtype, arrangement);
      const Tensor x = sample(shape, dtype, arrangement);
      const Tensor y = uniform_tensor({shape.back()}, dtype, 1, 9);
      const Tensor mask = x > 0;
      check_out(x + y, [&](const Tensor& out) { add_out(out, x, y); });
      check_out(x * 3, [&](const Tensor& out) { out.copy_(x).mul_(3); });
      check_out(x < y, [&](const Tensor& out) { lt_out(out, x, y); });
      check_out(relu(x), [&](const Tensor& out) { out.copy_(x).relu_(); });
      check_out(div(x, y, "trunc"), [&](const Tensor& out) { out.copy_(x).div_(y, "trunc"); });
      check_out(clamp(x, y), [&](const Tensor& out) { clamp_out(out, x, y); });
      check_out(where(mask, x, y), [&](const Tensor& out) { where_out(out, mask, x, y); });
    }
  }
}

TEST_CASE("a target at any step is written, and its gaps are not") {
  const ScalarType dtype = GENERATE(Float16, Float32, Float64);
  const Tensor start = sample({3, 1000}, dtype);
  on_every_target([&] {
    for (std::int64_t step = 2; step < 8; ++step) {
      const Tensor x = start.clone();
      const Tensor part = x.slice(1, 1, 990, step);
      const Tensor other = start.slice(1, 0, 2 * part.size(1), 2);
      part.add_(other);
      Numbers expected = elements(start);
      for (std::int64_t i = 0; i < part.numel(); ++i) {
        const std::int64_t row = i / part.size(1) * 1000;
        expected[row + 1 + i % part.size(1) * step] += elements(other[i / part.size(1)][i % part.size(1)])[0];
      }
      check_elements(x, expected);
      check_elements(part.copy_(other), elements(other));
    }
  });
}

TEST_CASE("a number beyond the dtype keeps its value in place too") {
  const Tensor x = tensor_of({1, 200}, {2}, UInt8);
  check_out(x, [&](const Tensor& out) { out.copy_(x).remainder_(300); });
}

TEST_CASE("forms allocate nothing under NoGrad or a profiler") {
  const Tensor weight = ones({64, 64}).requires_grad_();
  const Tensor step = ones({64, 64});
  const NoGrad no_grad;
  CHECK(allocations_in([&] { weight.sub_(step, 0.25); }) == 0);
  Profiler profiler;
  CHECK(allocations_in([&] { weight.sub_(step, 0.25); }) == 0);
  check_elements(weight, Numbers(weight.numel(), 0));
}

TEST_CASE("only an overlap or a cast takes a temporary") {
  const Tensor start = sample({42, 54}, Float32);
  const Tensor x = start.clone();
  CHECK_FALSE(copies_to_add(x, x));
  CHECK_FALSE(copies_to_add(x, x.alias()));
  CHECK_FALSE(copies_to_add(x.t(), start.t().contiguous()));
  CHECK_FALSE(copies_to_add(x, start[0]));
  CHECK_FALSE(copies_to_add(x.select(1, 0), x.select(1, 1)));
  CHECK_FALSE(copies_to_add(x.slice(1, 0, 27), x.slice(1, 27)));
  CHECK_FALSE(copies_to_add(start.to(BFloat16), start.to(Int8)));
  CHECK(copies_to_add(x, x[0]));
  CHECK(copies_to_add(x, x[{3, 4}]));
  CHECK(copies_to_add(x.slice(0, 1), x.slice(0, 0, -1)));
  CHECK(copies_to_add(x.slice(1, 0, 42), x.slice(1, 0, 42).t()));
  CHECK(copies_to_add(x, start.to(Float64)));
}

TEST_CASE("products allocate nothing, on any strides") {
  // Plain loops, dot products, rows in place, packed blocks, and several tiles each way.
  const Shape sizes = GENERATE(Shape{2, 3, 4}, Shape{1, 40, 33}, Shape{35, 40, 1}, Shape{30, 20, 45},
                               Shape{170, 171, 172}, Shape{515, 2, 1027}, Shape{3, 0, 4});
  for (const ScalarType dtype : {Int32, Float32, Float64}) {
    CAPTURE(sizes, dtype);
    if (dtype != Float32 && sizes[0] > 100) continue;
    const Tensor a = sample({sizes[0], sizes[1]}, dtype, Arrangement::WithGaps);
    const Tensor b = sample({sizes[1], sizes[2]}, dtype, Arrangement::ColumnMajor);
    const Tensor c = sample({sizes[0], sizes[2]}, dtype);
    const Tensor bias = sample({sizes[2]}, dtype);
    const Tensor weight = b.t();
    const Tensor product = mm(a, b);
    check_out(product, [&](const Tensor& out) { mm_out(out, a, b); });
    check_out(product + bias, [&](const Tensor& out) { addmm_out(out, bias, a, b); });
    check_out(product + bias, [&](const Tensor& out) { linear_out(out, a, weight, bias); });
    for (const auto& factors : {Shape{1, 1}, Shape{2, 1}, Shape{3, -2}, Shape{0, 2}, Shape{2, 0}}) {
      check_out(c * factors[0] + product * factors[1],
                [&](const Tensor& out) { out.copy_(c).addmm_(a, b, factors[0], factors[1]); });
    }
  }
}

TEST_CASE("batches of products allocate nothing, however they broadcast") {
  const ScalarType dtype = GENERATE(Float32, BFloat16);
  const Shape lefts[] = {{5}, {4, 5}, {3, 4, 5}, {3, 1, 5}, {2, 1, 4, 5}};
  const Shape rights[] = {{5}, {5, 6}, {3, 5, 6}, {1, 5, 1}};
  for (const Shape& left : lefts) {
    const Tensor a = uniform_tensor(left, Int32, -4, 4).to(dtype);
    for (const Shape& right : rights) {
      CAPTURE(dtype, left, right);
      const Tensor b = uniform_tensor(right, Int32, -4, 4, 2).to(dtype);
      check_out(matmul(a, b), [&](const Tensor& out) { matmul_out(out, a, b); });
      if (a.dim() == 3 && b.size(0) == 3)
        check_out(bmm(a, b), [&](const Tensor& out) { bmm_out(out, a, b); });
      if (b.dim() > 2) continue;
      const Tensor weight = b.t();
      const Tensor bias = matmul(a, b);
      check_out(bias * 2, [&](const Tensor& out) { linear_out(out, a, weight, bias); });
    }
  }
}

TEST_CASE("a product may be written over its factors") {
  const Tensor x = sample({40, 40}, Float32);
  const Tensor y = x.clone();
  check_elements(y.addmm_(y, y), elements(x + mm(x, x)));
  check_elements(mm_out(y.copy_(x), y, y.t()), elements(mm(x, x.t())));
  CHECK_ERROR(ArgumentError, y.copy_(x).addmm_(x, x[0]), "'mat2' must be a matrix");
  check_elements(y, elements(x));
}

TEST_CASE("pooling, padding and resizing allocate nothing, on any strides") {
  const Shape shape = GENERATE(Shape{2, 3, 6, 7}, Shape{2, 5, 101, 103});
  for (const ScalarType dtype : {BFloat16, Float32}) {
    const Tensor plain =
        sample(shape, dtype, dtype == Float32 ? Arrangement::RowMajor : Arrangement::WithGaps);
    for (const Tensor& x : {plain, channels_last(plain)}) {
      CAPTURE(shape, dtype, strides_of(x));
      const Shape size{shape[2] + 9, 5};
      const Tensor rows = x[0];
      check_out(avg_pool2d(x, {3}, {1}, {1}),
                [&](const Tensor& out) { avg_pool2d_out(out, x, {3}, {1}, {1}); });
      check_out(avg_pool1d(rows, {2}), [&](const Tensor& out) { avg_pool1d_out(out, rows, {2}); });
      check_out(adaptive_avg_pool2d(x, size),
                [&](const Tensor& out) { adaptive_avg_pool2d_out(out, x, size); });
      check_out(reflection_pad2d(x, {2, -1, 3, 1}),
                [&](const Tensor& out) { reflection_pad2d_out(out, x, {2, -1, 3, 1}); });
      check_out(replication_pad1d(rows, {2, 9}),
                [&](const Tensor& out) { replication_pad1d_out(out, rows, {2, 9}); });
      check_out(upsample_nearest2d(x, IntList(size)),
                [&](const Tensor& out) { upsample_nearest2d_out(out, x, IntList(size)); });
      check_out(upsample_bilinear2d(x, IntList(size), true),
                [&](const Tensor& out) { upsample_bilinear2d_out(out, x, IntList(size), true); });
    }
  }
}

TEST_CASE("a convolution by unfolding or by Winograd's method allocates nothing") {
  const std::int64_t channels = GENERATE(3, 32);
  const bool transposed = GENERATE(false, true);
  const Tensor x = uniform_tensor({2, channels, 12, 13}, Int32, -4, 4).to(Float32);
  const Tensor weight = uniform_tensor({channels, channels, 3, 3}, Int32, -4, 4).to(Float32);
  const Tensor bias = sample({channels}, Float32);
  for (const std::int64_t stride : {1, 2}) {
    const Tensor exact =
        convolution(x.to(Int64), weight.to(Int64), bias.to(Int64), {stride}, {1}, {1}, transposed, {0}, 1);
    check_out(exact.to(Float32), [&](const Tensor& out) {
      convolution_out(out, x, weight, bias, {stride}, {1}, {1}, transposed, {0}, 1);
    });
  }
}

TEST_CASE("an override of a composite operator serves its out= form") {
  const Tensor x = ones({2, 2});
  for (const char* name : {"CPU", "CompositeImplicitAutograd"}) {
    Library library("aten");
    library.impl("matmul", key(name), [](const Tensor& self, const Tensor& other) { return self - other; });
    check_elements(matmul_out(empty_like(x), x, x), {0, 0, 0, 0});
  }
  check_elements(matmul_out(empty_like(x), x, x), {2, 2, 2, 2});
}

TEST_CASE("an out of another shape is resized, even if it is an input") {
  const Tensor x = sample({2, 3}, Float32);
  for (const Tensor& out : {empty({0}), empty({9}), empty({4, 4}).t()}) {
    CHECK(neg_out(out, x).sizes() == x.sizes());
    CHECK(out.is_contiguous());
    check_elements(out, elements(-x));
  }
  const Tensor row = x[0].clone();
  check_elements(add_out(row, row, x), elements(x + x[0]));
}

TEST_CASE("a refused call writes nothing, and resizes nothing") {
  const Tensor start = sample({300, 301}, Int32);
  const Tensor divisor = ones_like(start);
  divisor[{-1, -1}].zero_();
  const Tensor x = start.clone();
  CHECK_ERROR(ArgumentError, x.fmod_(divisor), "aten::fmod_.Tensor", "division by zero");
  CHECK_ERROR(ArgumentError, x.div_(2), "aten::div_.Scalar", "float32", "int32", "'self'");
  CHECK_ERROR(ArgumentError, x[0].add_(x), "[300, 301]", "'self' has [301]");
  CHECK_ERROR(ArgumentError, x[0].expand({2, 301}).neg_(), "'self'", "share memory");
  check_elements(x, elements(start));

  const Tensor out = tensor_of({7, 8}, {2}, Int32);
  CHECK_ERROR(ArgumentError, fmod_out(out, x, divisor), "division by zero");
  CHECK(shape_of(out) == Shape{2});
  check_elements(out, {7, 8});
}

TEST_CASE("no out is resized if another cannot be") {
  const Tensor values = tensor_of({7}, {1}, Float64);
  double memory = 0;
  const Tensor indices = from_blob(&memory, {1}, {.dtype = Float64});
  CHECK_THROWS_AS(sort_out(values, indices, sample({3, 4}, Float32)), Error);
  CHECK(shape_of(values) == Shape{1});
  check_elements(values, {7});
}

TEST_CASE("a global mean is as accurate through its form") {
  const Tensor x = full({1, 1, 1000000}, 0.1);
  for (const ScalarType dtype : {Float32, Float64}) {
    const Tensor out = empty({0}, {.dtype = dtype});
    CHECK(adaptive_avg_pool2d_out(out, x, {1, 1}).item<double>() == Approx(0.1).epsilon(1e-6));
    CHECK(adaptive_avg_pool1d_out(out, x, {1}).item<double>() == Approx(0.1).epsilon(1e-6));
  }
}

TEST_CASE("adding a few rows to a large table of halves allocates nothing") {
  const Tensor table = zeros({40000, 256}, {.dtype = BFloat16});
  const Tensor rows = tensor({7, 39999, 7});
  const Tensor values = ones({3, 256}, {.dtype = BFloat16});
  CHECK(allocations_in([&] { table.index_put_({rows}, values, true); }) == 0);
  check_elements(table[7], Numbers(256, 4));
  check_elements(table[-1], Numbers(256, 2));
}

TEST_CASE("a value under a mask must fit any dtype") {
  const Tensor mask = tensor({true});
  CHECK_ERROR(ArgumentError, zeros({1}, {.dtype = UInt16}).index_put_({mask}, tensor(-1.5)), "'values'",
              "uint16");
  CHECK_ERROR(ArgumentError, zeros({1}).index_put_({mask}, tensor(Complex<float>(1, 2))), "'values'");
}

TEST_CASE("a form does not convert a dtype that its operator refuses") {
  CHECK_ERROR(ArgumentError, softmax_out(empty({2}), ones({2}, {.dtype = Complex64}), 0), "'self'",
              "complex64");
}

TEST_CASE("an override serves the forms of the composites that call its operator") {
  const Tensor x = sample({4, 4}, Float32);
  const Tensor out = empty({4, 4});
  {
    Library library("aten");
    library.impl("mm", key("CPU"),
                 [](const Tensor& self, const Tensor& /*mat2*/) { return full_like(self, 7); });
    check_elements(matmul_out(out, x, x), Numbers(16, 7));
    check_elements(linear_out(out.zero_(), x, x), Numbers(16, 7));
  }
  check_out(mm(x, x), [&](const Tensor& target) { matmul_out(target, x, x); });
}

TEST_CASE("an override of an operator serves its forms, and finds its argument as it was") {
  const Tensor start = sample({41, 53}, Float32);
  int calls = 0;
  const auto counting = [&](BoxedCall& call) {
    call.call_next();
    check_elements(call.args()[0].tensor(), elements(start));
    ++calls;
  };
  const auto calls_of_forms = [&] {
    calls = 0;
    check_elements(start.clone().relu_(), elements(start.clamp(0)));
    check_elements(relu_out(empty_like(start), start), elements(start.clamp(0)));
    return calls;
  };
  Library library("aten");
  const Registration override = library.impl("relu", key("CPU"), counting);
  CHECK(calls_of_forms() == 2);
  override.remove();
  CHECK(calls_of_forms() == 0);

  library.layer("Watching", above(key("Profiler")));
  library.fallback(key("Watching"), Kernel::fallthrough());
  library.impl("relu", key("Watching"), [&](BoxedCall& call) {
    call.redispatch();
    ++calls;
  });
  CHECK(calls_of_forms() == 0);
  CHECK(allocations_in([x = start.clone()] { x.relu_(); }) == 0);
  const IncludeKeys watching(key("Watching"));
  CHECK(calls_of_forms() == 2);
}

}  // namespace
}  // namespace opyard
