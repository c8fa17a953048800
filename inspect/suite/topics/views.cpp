#include "inspect/suite/suite.h"

namespace opyard::suite::views_topic {
namespace {

using Index = const Shape&;

/// `x` has the shape [4, 1, 6].
void check_shapes(Suite& suite, const Tensor& x) {
  const auto as = [&](const Shape& shape) { return Expected{x.dtype(), shape, elements(x)}; };
  suite.check({"alias", {x}}, {same_as(x)});
  suite.check({"detach", {x}}, {same_as(x)});
  suite.check({"view", {x, Shape{2, -1}}}, {as({2, 12})}, {.needs_strides = true});
  suite.check({"view", {x, Shape{2, 2, 6}}}, {as({2, 2, 6})});
  suite.check({"reshape", {x, Shape{2, 2, 6}}}, {as({2, 2, 6})});
  suite.check({"reshape", {x, Shape{-1, 8}}}, {as({3, 8})}, {.may_copy = true});
  suite.check({"flatten.using_ints", {x}}, {as({24})}, {.may_copy = true});
  suite.check({"flatten.using_ints", {x, 1}}, {as({4, 6})});
  suite.check({"squeeze", {x}}, {as({4, 6})});
  suite.check({"squeeze.dim", {x, -2}}, {as({4, 6})});
  suite.check({"squeeze.dim", {x, 0}}, {same_as(x)});
  suite.check({"squeeze.dims", {x, Shape{0, 1}}}, {as({4, 6})});
  suite.check({"unsqueeze", {x, -1}}, {as({4, 1, 6, 1})});
  suite.check({"expand", {x, Shape{2, -1, 3, 6}}},
              {picked(x, {2, 4, 3, 6}, [](Index i) { return Shape{i[1], 0, i[3]}; })});
  suite.check({"permute", {x, Shape{2, 0, -2}}},
              {picked(x, {6, 4, 1}, [](Index i) { return Shape{i[1], i[2], i[0]}; })});
  suite.check({"transpose.int", {x, 0, -1}},
              {picked(x, {6, 1, 4}, [](Index i) { return Shape{i[2], i[1], i[0]}; })});
  suite.check({"as_strided", {x, Shape{3, 2}, Shape{1, 6}, 2}},
              {picked(x, {3, 2}, [](Index i) { return Shape{i[1], 0, i[0] + 2}; })}, {.needs_strides = true});
}

/// `x` has the shape [3, 7].
void check_parts(Suite& suite, const Tensor& x) {
  const auto columns = [&](std::int64_t first, std::int64_t count, std::int64_t step = 1) {
    return picked(x, {3, count}, [=](Index i) { return Shape{i[0], first + i[1] * step}; });
  };
  const auto row = [&](std::int64_t at) { return picked(x, {7}, [=](Index i) { return Shape{at, i[0]}; }); };
  suite.check({"t", {x}}, {picked(x, {7, 3}, [](Index i) { return Shape{i[1], i[0]}; })});
  suite.check({"select.int", {x, 0, -2}}, {row(1)});
  suite.check({"unbind.int", {x}}, {row(0), row(1), row(2)});
  suite.check({"slice.Tensor", {x, 1, -6, 99, 2}}, {columns(1, 3, 2)});
  suite.check({"narrow", {x, -1, -5, 3}}, {columns(2, 3)});
  suite.check({"narrow", {x, 1, 7, 0}}, {columns(7, 0)});
  suite.check({"diagonal", {x, 5}}, {picked(x, {2}, [](Index i) { return Shape{i[0], i[0] + 5}; })});
  suite.check({"split.Tensor", {x, 5, 1}}, {columns(0, 5), columns(5, 2)});
  suite.check({"split_with_sizes", {x, Shape{1, 0, 6}, -1}}, {columns(0, 1), columns(1, 0), columns(1, 6)});
  suite.check({"chunk", {x, 3, 1}}, {columns(0, 3), columns(3, 3), columns(6, 1)});
}

void cases(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) {
    check_shapes(suite, sample({4, 1, 6}, dtype));
    check_parts(suite, sample({3, 7}, dtype));
  }
  const Tensor x = sample({3}, ScalarType::Int8);
  suite.refuses({"narrow", {x, 0, -4, 1}}, "'start' is -4");
  suite.refuses({"narrow", {x, 0, -1, 2}}, "'length' is 2, but must be from 0 to 1");
  suite.refuses({"narrow", {x, 0, 1, -1}}, "'length' is -1");
  suite.refuses({"narrow", {x, 0, 1, INT64_MAX}}, "'length'");
  suite.refuses({"narrow", {sample({}, ScalarType::Int8), 0, 0, 1}}, "at least one dimension");
}

const Topic topic("views", cases);

}  // namespace
}  // namespace opyard::suite::views_topic
