#include <limits>

#include "inspect/suite/suite.h"

namespace opyard::suite::embedding_bags_topic {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

Tensor listed(const Numbers& numbers) {
  return numbers.empty() ? sample({0}, Int32) : tensor_of(numbers, {std::ssize(numbers)}, Int32);
}

/// Rows with bands of every width, and a rest.
void check_wide_rows(Suite& suite, ScalarType dtype) {
  constexpr std::int64_t width = 219;
  const Tensor table = sample({3, width}, dtype);
  const Numbers all = elements(table);
  const Expected sums =
      tabulated(dtype, {1, width}, [&](const Shape& at) { return 2 * all[2 * width + at[1]] - all[at[1]]; });
  suite.check(
      {"_embedding_bag",
       {table, listed({2, 1, 0}), listed({0}), false, 0, false, tensor_of({2, 5, -1}, {3}, dtype), false, 1}},
      {sums, {Int32, {3}}, {Int32, {1}}, {Int32, {1}}});
}

void cases(Suite& suite) {
  suite.on_every_target([&] {
    for (const ScalarType dtype : {Float16, BFloat16, Float32, Float64}) check_wide_rows(suite, dtype);
  });
  const Tensor table = tensor_of({1, 2, 3, nan, -inf, 6}, {3, 2}, BFloat16);
  const Tensor indices = listed({0, 1, 2, 2, 0});
  // The last index lies after the last offset.
  suite.check({"_embedding_bag", {table, indices, listed({0, 3, 3, 4}), false, 2, false, Value(), true}},
              {{BFloat16, {3, 2}, {3, nan, 0, 0, -inf, 6}},
               {Int32, {5}, {0, 0, 0, 2, -1}},
               {Int32, {3}, {3, 0, 1}},
               {Int32, {3, 2}, {1, 1, 0, 0, 2, 2}}});
  // A sum in bfloat16 would stall at 256.
  suite.check(
      {"embedding_bag", {table, tensor_of({0}, {65536}, Int64), listed({0, 32768})}},
      {{BFloat16, {2, 2}, {32768, 65536, 32768, 65536}}, {Int64, {65536}}, {Int64, {2}}, {Int64, {2}}});
  // Row 0 is listed twice, row 1 is padding, and row 2 is listed twice. PyTorch may leave `offset2bag` empty.
  suite.check({"_embedding_bag_backward",
               {tensor_of({2, 6}, {2, 1}), indices, listed({0, 2}), listed({}), listed({0, 0}),
                listed({0, 0}), 3, true, 0, false, Value(), 1}},
              {{Float32, {3, 1}, {4, 0, 6}}});
  for (const Numbers& offsets : {Numbers{1, 2}, Numbers{0, 3, 2}, Numbers{0, 6}})
    suite.refuses_data({"embedding_bag", {table, indices, listed(offsets)}}, "'offsets' must start at 0");
  for (const double index : {-1, 3})
    suite.refuses_data({"embedding_bag", {table, listed({index}), listed({0})}},
                       "'indices' must be from 0 to 2");
  suite.refuses({"embedding_bag", {table, indices, listed({0}), false, 3}}, "'mode' must be");
  suite.refuses({"embedding_bag", {table, indices, listed({0}), false, 1, false, sample({5}, BFloat16)}},
                "needs the mode 0");
}

const Topic topic("embedding_bags", cases);

}  // namespace
}  // namespace opyard::suite::embedding_bags_topic
