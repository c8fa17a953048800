#include "suite/suite.h"

namespace opyard::suite {
namespace {

using enum ScalarType;
using Index = const Shape&;

void check_joins(Suite& suite, ScalarType dtype, std::int64_t m, std::int64_t n) {
  const Tensor x = sample({m, n}, dtype);
  const Tensor y = sample({m, n}, dtype, {}, 2);
  const Numbers xs = elements(x);
  const Numbers ys = elements(y);
  const auto at = [=](const Numbers& all, std::int64_t row, std::int64_t column) {
    return all[row * n + column];
  };
  const auto check = [&](const Call& call, const Shape& shape, const std::function<double(Index)>& element) {
    suite.check(call, {tabulated(dtype, shape, element)});
  };
  const std::vector both{x, y};

  check({"cat", {both}}, {2 * m, n}, [&](Index i) { return at(i[0] < m ? xs : ys, i[0] % m, i[1]); });
  check({"cat", {both, -1}}, {m, 2 * n}, [&](Index i) { return at(i[1] < n ? xs : ys, i[0], i[1] % n); });
  check({"stack", {both, 2}}, {m, n, 2}, [&](Index i) { return at(i[2] == 0 ? xs : ys, i[0], i[1]); });
  check({"repeat", {x, Shape{1, 1, 2}}}, {1, m, 2 * n}, [&](Index i) { return at(xs, i[1], i[2] % n); });
  check({"flip", {x, Shape{0, -1}}}, {m, n}, [&](Index i) { return at(xs, m - 1 - i[0], n - 1 - i[1]); });
  check({"tril", {x, -1}}, {m, n}, [&](Index i) { return i[1] < i[0] ? at(xs, i[0], i[1]) : 0; });
  check({"triu", {x, 7}}, {m, n}, [&](Index i) { return i[1] >= i[0] + 7 ? at(xs, i[0], i[1]) : 0; });
  check({"constant_pad_nd", {x, Shape{-1, 0, 2, 0}, 1}}, {m + 2, n - 1},
        [&](Index i) { return i[0] < 2 ? 1 : at(xs, i[0] - 2, i[1] + 1); });
  check({"select_scatter", {x, tensor_of({1}, {m}, dtype), 1, 2}}, {m, n},
        [&](Index i) { return i[1] == 2 ? 1 : at(xs, i[0], i[1]); });
  check({"slice_scatter", {x, tensor_of({1}, {m, n / 2}, dtype), 1, 1, n, 2}}, {m, n},
        [&](Index i) { return i[1] % 2 == 1 ? 1 : at(xs, i[0], i[1]); });
}

void cases(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) check_joins(suite, dtype, 3, 37);
  check_joins(suite, Float32, 27, 2503);
}

const Topic topic("joins", cases);

}  // namespace
}  // namespace opyard::suite
