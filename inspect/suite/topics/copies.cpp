#include "inspect/suite/suite.h"

namespace opyard::suite::copies_topic {
namespace {

using enum ScalarType;

void check_copy(Suite& suite, ScalarType from, ScalarType to, const Shape& shape) {
  const Tensor source = sample(shape, from);
  const Expected converted{to, shape, elements(source)};
  suite.check({"copy_", {sample(shape, to, {}, 2), source}}, {converted});
  suite.check({"_to_copy", {source}, {{"dtype", to}}}, {converted});
  suite.check({"to.dtype", {source, to}}, {converted}, {.may_copy = from != to});

  const Tensor column = sample({shape[0], 1}, from);
  suite.check({"copy", {sample(shape, to), column}}, {{to, shape, elements(column, shape)}});
}

void check_fill(Suite& suite, const Tensor& x) {
  const auto all = [&](double value) { return Expected{x.dtype(), shape_of(x), Numbers(x.numel(), value)}; };
  suite.check({"fill_.Scalar", {x, 1}}, {all(1)});
  suite.check({"fill.Scalar", {x, 7}}, {all(7)});
  suite.check({"zero_", {x}}, {all(0)});
  suite.check({"contiguous", {x}}, {same_as(x)}, {.may_copy = true});
}

void cases(Suite& suite) {
  for (const ScalarType from : all_dtypes) {
    for (const ScalarType to : all_dtypes) check_copy(suite, from, to, {19, 37});
    check_fill(suite, sample({3, 37}, from));

    const Tensor one = tensor_of({1}, {1, 1}, from);
    const Expected number{from == Bool ? Bool : is_floating_point(from) ? Float64 : Int64, {}, {1}};
    suite.check({"item", {one}}, {number}, {.needs_data = true});
    suite.check({"_local_scalar_dense", {one}}, {number}, {.needs_data = true});
  }
  check_copy(suite, Int16, Float32, {41, 2503});
  check_copy(suite, Float32, Float32, {259, 261});
  check_fill(suite, sample({259, 261}, Float32));
}

const Topic topic("copies", cases);

}  // namespace
}  // namespace opyard::suite::copies_topic
