#include "inspect/suite/suite.h"

namespace opyard::suite::factories_topic {
namespace {

using enum ScalarType;

void check_factories(Suite& suite, ScalarType dtype, const Shape& shape) {
  const Keywords typed{{"dtype", dtype}};
  const Tensor x = sample(shape, dtype);
  const auto all = [&](double value) { return Expected{dtype, shape, Numbers(count_of(shape), value)}; };
  const auto eye = [&](const Shape& sides) {
    return tabulated(dtype, sides, [](const Shape& i) { return i[0] == i[1] ? 1 : 0; });
  };
  suite.check({"empty.memory_format", {shape}, typed}, {{dtype, shape}});
  suite.check({"empty_strided", {shape, Shape{1, shape[0] + 1}}, typed}, {{dtype, shape}});
  suite.check({"zeros", {shape}, typed}, {all(0)});
  suite.check({"ones", {shape}, typed}, {all(1)});
  suite.check({"full", {shape, 5}, typed}, {all(5)});
  suite.check({"scalar_tensor", {5}, typed}, {{dtype, {}, {5}}});
  suite.check({"eye", {shape[0]}, typed}, {eye({shape[0], shape[0]})});
  suite.check({"eye.m", {shape[0], shape[1]}, typed}, {eye(shape)});
  suite.check({"clone", {x}}, {same_as(x)});
  suite.check({"empty_like", {x}}, {{dtype, shape}});
  suite.check({"zeros_like", {x}}, {all(0)});
  suite.check({"ones_like", {sample(shape, Int8)}, typed}, {all(1)});
  suite.check({"full_like", {x, 5}}, {all(5)});
}

/// A library that calls through PyTorch's stable ABI spells out every option.
void check_explicit_options(Suite& suite) {
  const Keywords options{
      {"dtype", Int16}, {"layout", Layout::Strided}, {"device", Device()}, {"pin_memory", false}};
  const Tensor x = sample({2}, Float32);
  const Shape size{2};
  for (const Call& call :
       {Call{"empty.memory_format", {size}, options}, Call{"new_empty", {x, size}, options},
        Call{"new_zeros", {x, size}, options}, Call{"empty_like", {x}, options},
        Call{"full", {size, 1}, options}, Call{"empty_strided", {size, Shape{1}}, options},
        Call{"to.dtype_layout", {x}, options}}) {
    const Tensor made = suite.run(call)[0];
    suite.expect(made.dtype() == Int16 && shape_of(made) == size, call.overload + " takes every option");
  }
}

void cases(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    for (const Shape& shape : {Shape{0, 2}, Shape{3, 37}}) check_factories(suite, dtype, shape);
  }
  check_factories(suite, Float32, {261, 259});
  check_explicit_options(suite);
}

const Topic topic("factories", cases);

}  // namespace
}  // namespace opyard::suite::factories_topic
