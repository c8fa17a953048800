#include "inspect/suite/suite.h"

namespace opyard::suite::shorthands_topic {
namespace {

using enum ScalarType;

void check_views_and_copies(Suite& suite, const Tensor& x) {
  for (const char* name : {"lift_fresh", "resolve_conj", "resolve_neg", "detach_", "to.dtype_layout"})
    suite.check({name, {x}}, {same_as(x)});
  suite.check({"unflatten.int", {x, -1, Shape{-1, 2}}}, {{x.dtype(), {2, 3, 2}, elements(x)}});
  // Its schema hides that the result is a view, which `check` would hold against it.
  const Tensor flat = suite.run({"_unsafe_view", {x, Shape{-1}}})[0];
  suite.expect(flat.dim() == 1 && elements(flat) == elements(x), "_unsafe_view reshapes");

  const Expected converted{Float64, {2, 6}, elements(x)};
  suite.check({"to.dtype_layout", {x}, {{"dtype", Float64}}}, {converted}, {.may_copy = true});
  const Tensor moved = suite.run({"to.device", {x, Device(), Float64}})[0];
  suite.expect(moved.dtype() == Float64 && elements(moved) == elements(x), "to.device converts");

  const auto all = [&](const Shape& shape, double value) {
    return Expected{x.dtype(), shape, Numbers(count_of(shape), value)};
  };
  suite.check({"fill_.Tensor", {x, tensor_of({7}, {})}}, {all({2, 6}, 7)});
  suite.check({"new_empty", {x, Shape{3}}}, {{x.dtype(), {3}}});
  suite.check({"new_zeros", {x, Shape{3}}}, {all({3}, 0)});
  suite.check({"new_ones", {x, Shape{}}}, {all({}, 1)});
  suite.check({"new_full", {x, Shape{2}, 5}, {{"dtype", Int8}}}, {{Int8, {2}, {5, 5}}});
}

void check_arithmetic(Suite& suite, ScalarType dtype) {
  const Tensor x = tensor_of({1, 2, 4, 7}, {2, 2}, dtype);
  const Tensor y = tensor_of({4, 1}, {2}, dtype);
  const Tensor mask = tensor_of({1, 0}, {2, 1}, Bool);
  suite.check({"rsub.Scalar", {x, 20, 2}}, {{dtype, {2, 2}, {18, 16, 12, 6}}});
  suite.check({"rsub.Scalar", {y, 0.5}}, {{is_floating_point(dtype) ? dtype : Float32, {2}, {-3.5, -0.5}}});
  suite.check({"subtract.Tensor", {tensor_of({9, 5}, {2}, dtype), y}, {{"alpha", 2}}},
              {{dtype, {2}, {1, 3}}});
  suite.check({"max.other", {x, y}}, {{dtype, {2, 2}, {4, 2, 4, 7}}});
  suite.check({"min.other", {x, y}}, {{dtype, {2, 2}, {1, 1, 4, 1}}});
  suite.check({"where.ScalarSelf", {mask, 9, x}}, {{dtype, {2, 2}, {9, 9, 4, 7}}});
  suite.check({"where.ScalarOther", {mask, x, 9}}, {{dtype, {2, 2}, {1, 2, 9, 9}}});
  suite.check({"isin.Tensor_Tensor", {x, y}}, {{Bool, {2, 2}, {1, 0, 1, 0}}});
  suite.check({"isin.Tensor_Tensor", {x, y}, {{"invert", true}}}, {{Bool, {2, 2}, {0, 1, 0, 1}}});
  suite.check({"floor_divide", {x, y}}, {{dtype, {2, 2}, {0, 2, 1, 7}}});
  suite.check({"roll", {x, Shape{-5}}}, {{dtype, {2, 2}, {2, 4, 7, 1}}});
  suite.check({"roll", {x, Shape{1, 2}, Shape{0, -1}}}, {{dtype, {2, 2}, {4, 7, 1, 2}}});
  if (is_floating_point(dtype)) {
    suite.check({"std.correction", {x, Shape{1}}, {{"correction", 0}}}, {{dtype, {2}, {0.5, 1.5}}},
                {.epsilons = 2});
  }
  suite.check({"diff", {x, 1, 0}}, {{dtype, {1, 2}, {3, 5}}});
  suite.check({"diff", {y, 2, 0, y, y}}, {{dtype, {4}, {6, -6, 6, -6}}});
  suite.check({"diff", {y, 9}}, {{dtype, {0}}});
  suite.check({"pad", {y, Shape{1, 0}, "constant", 3.0}}, {{dtype, {3}, {3, 4, 1}}});
  suite.check({"pad", {x, Shape{1, 0}, "reflect"}}, {{dtype, {2, 3}, {2, 1, 2, 7, 4, 7}}});
  suite.check({"pad", {x, Shape{1, 0}, "replicate"}}, {{dtype, {2, 3}, {1, 1, 2, 4, 4, 7}}});
  const Tensor image = tensor_of({1, 2}, {1, 2, 1}, dtype);
  suite.check({"pad", {image, Shape{0, 0, 1, 0}, "reflect"}}, {{dtype, {1, 3, 1}, {2, 1, 2}}});
  suite.check({"pad", {image, Shape{0, 0, 1, 0}, "replicate"}}, {{dtype, {1, 3, 1}, {1, 1, 2}}});
}

void check_turns(Suite& suite) {
  const Tensor x = tensor_of({1, 2, 3, 4, 5, 6}, {2, 3}, Int16);
  const Expected left{Int16, {3, 2}, {3, 6, 2, 5, 1, 4}};
  suite.check({"rot90", {x}}, {left});
  suite.check({"rot90", {x, -1, Shape{-1, 0}}}, {left});
  suite.check({"rot90", {x, 6}}, {{Int16, {2, 3}, {6, 5, 4, 3, 2, 1}}});
  suite.check({"rot90", {x, -1}}, {{Int16, {3, 2}, {4, 1, 5, 2, 6, 3}}});
  suite.check({"rot90", {x, INT64_MIN}}, {same_as(x)});
  suite.refuses({"rot90", {sample({2}, Int16)}}, "at least two dimensions");
  suite.refuses({"rot90", {x, 1, Shape{0}}}, "'dims' must name two dimensions");
  suite.refuses({"rot90", {x, 0, Shape{1, -1}}}, "'dims'");
}

void cases(Suite& suite) {
  for (const ScalarType dtype : {Int32, BFloat16, Float32}) {
    check_views_and_copies(suite, sample({2, 6}, dtype));
    check_arithmetic(suite, dtype);
  }
  check_turns(suite);
  const Tensor bits = tensor_of({3, 6}, {2}, Int16);
  const Tensor five = tensor_of({5}, {}, Int64);
  suite.check({"__and__.Tensor", {bits, five}}, {{Int16, {2}, {1, 4}}});
  suite.check({"__or__.Tensor", {bits, five}}, {{Int16, {2}, {7, 7}}});
  suite.check({"diff", {tensor_of({1, 0, 0}, {3}, Bool)}}, {{Bool, {2}, {1, 0}}});
  suite.check({"isin.Tensor_Tensor", {bits, sample({0}, Int16)}}, {{Bool, {2}, {0, 0}}});
  suite.check({"unflatten.int", {sample({0, 4}, Int8), 1, Shape{2, -1}}}, {{Int8, {0, 2, 2}}});
  for (const double value : {0.0, 0.5})
    suite.check({"is_nonzero", {tensor_of({value}, {1})}}, {{Bool, {}, {2 * value}}}, {.needs_data = true});

  suite.refuses({"unflatten.int", {bits, 0, Shape{3, -1}}}, "'sizes' is [3, -1]");
  suite.refuses({"fill_.Tensor", {bits, bits}}, "'value' must have no dimensions");
  suite.refuses({"is_nonzero", {bits}}, "exactly one element");
  suite.refuses({"rsub.Scalar", {sample({2}, Bool), 1}}, "'self' must hold numbers");
  suite.refuses({"roll", {bits, Shape{1, 1}, Shape{0}}}, "'shifts' is [1, 1]");
  suite.refuses({"diff", {five}}, "at least one dimension");
  suite.refuses({"diff", {bits, -1}}, "'n'");
  suite.refuses({"pad", {bits, Shape{1, 1}, "wrap"}}, "'mode'");
  suite.refuses({"pad", {bits, Shape{1, 1}, "reflect", 2.0}}, "'value'");
  suite.refuses({"pad", {bits, Shape{1}, "reflect"}}, "'pad'");
}

const Topic topic("shorthands", cases);

}  // namespace
}  // namespace opyard::suite::shorthands_topic
