#include "inspect/suite/suite.h"

namespace opyard::suite::joins_topic {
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

void check_repeated_indices(Suite& suite, const Tensor& repeats) {
  Expected indices{repeats.dtype(), {}};
  double index = 0;
  for (const double count : elements(repeats))
    indices.numbers.insert(indices.numbers.end(), static_cast<std::size_t>(count), index++);
  indices.shape = {std::ssize(indices.numbers)};
  suite.check({"repeat_interleave.Tensor", {repeats}, {{"output_size", indices.shape[0]}}}, {indices});
}

void check_interleaving(Suite& suite) {
  const auto counts = [](const Numbers& numbers) { return tensor_of(numbers, {std::ssize(numbers)}, Int64); };
  check_repeated_indices(suite, uniform_tensor({40}, Int32, 0, 12));
  check_repeated_indices(suite, uniform_tensor({70001}, Int64, 0, 2));
  check_repeated_indices(suite, counts({0, 0}));
  check_repeated_indices(suite, sample({0}, Int64));

  const std::string each = "repeat_interleave.self_Tensor";
  const std::string evenly = "repeat_interleave.self_int";
  const Tensor x = tensor_of({1, 2, 3, 4}, {2, 2});
  const Tensor single = tensor_of({7}, {});
  suite.check({each, {x, counts({0, 1, 2, 0})}}, {{Float32, {3}, {2, 3, 3}}}, {.needs_data = true});
  suite.check({each, {x, counts({1, 2}), -1}, {{"output_size", 3}}}, {{Float32, {2, 3}, {1, 2, 2, 3, 4, 4}}});
  const Expected doubled{Float32, {4, 2}, {1, 2, 1, 2, 3, 4, 3, 4}};
  suite.check({each, {x, tensor_of({2}, {}, Int32), 0}}, {doubled}, {.needs_data = true});
  suite.check({evenly, {x, 2, 0}, {{"output_size", 4}}}, {doubled});
  suite.check({evenly, {x, 0, 1}}, {{Float32, {2, 0}}});
  suite.check({evenly, {single, 2}}, {{Float32, {2}, {7, 7}}});

  suite.refuses_data({each, {x, counts({3, -1}), 0}}, "'repeats' holds -1");
  suite.refuses_data({each, {x, counts({1, 2}), 0}, {{"output_size", 4}}},
                     "is 4, but the repeats add up to 3");
  suite.refuses_data({each, {x, counts({0x1p62})}}, "overflows");
  suite.refuses({each, {x, counts({1, 2, 3}), 0}}, "'repeats' has shape [3]");
  suite.refuses({each, {x, single}}, "float32");
  suite.refuses({"repeat_interleave.Tensor", {sample({1, 1}, Int64)}}, "must be a vector");
  suite.refuses({evenly, {x, -1}}, "'repeats' is -1");
  suite.refuses({evenly, {x, INT64_MAX}}, "overflows");
  suite.refuses({evenly, {x, 2}, {{"output_size", 4}}}, "add up to 8");
  suite.refuses({evenly, {single, 2, 0}}, "'dim' must be None");
}

void cases(Suite& suite) {
  for (const ScalarType dtype : all_dtypes) check_joins(suite, dtype, 3, 37);
  check_joins(suite, Float32, 27, 2503);
  check_interleaving(suite);
}

const Topic topic("joins", cases);

}  // namespace
}  // namespace opyard::suite::joins_topic
