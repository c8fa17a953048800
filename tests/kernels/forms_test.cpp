// What the in-place and out= forms do about overlaps, casts, shapes and overrides, and what they cost.

#include <opyard/layers/profiler.h>
#include <opyard/opyard.h>

#include "harness/allocation_count.h"
#include "harness/catch.h"
#include "kernels/samples.h"

namespace opyard {
namespace {

using enum ScalarType;

/// `write(out)` must give `expected` and allocate nothing, whatever the strides of `out`.
void check_out(const Tensor& expected, const std::function<void(const Tensor&)>& write) {
  for (const Arrangement arrangement : all_arrangements) {
    CAPTURE(arrangement);
    const Tensor out = arranged(shape_of(expected), expected.dtype(), arrangement);
    const Shape strides = strides_of(out);
    CHECK(allocations_in([&] { write(out); }) == 0);
    check_elements(out, elements(expected));
    CHECK(strides_of(out) == strides);
  }
}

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
      const Tensor y = uniform({shape.back()}, dtype, 1, 9);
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
