#include "inspect/suite/elementwise_rows.h"

#include <array>
#include <limits>
#include <optional>

namespace opyard::suite {
namespace {

using enum ScalarType;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Each position's list has a length prime to the others', so a long tensor meets every pair of values.
Numbers values_for(char letter, std::size_t position, ScalarType dtype) {
  Numbers values{3, 1, -1, 2, 0, 7, -7, 100, -128, 127, 6, -2, 12};
  if (letter == 'M' || dtype == Bool) {
    values = {1, 0, 0, 1, 1};
  } else if (is_floating_point(dtype)) {
    values = {0.75, -2.5, 1,  0.5, -0.0, 0,   -1,    1.5,  3,      -0.3125, 7,    20,     -6,      nan,
              inf,  -inf, 89, -89, 710,  1e4, -1e10, 1e30, -1e-30, 1e-40,   3e38, -1e200, 1.7e308, 0x1p-12};
  } else if (letter == 'E') {
    values = {2, 0, 1, 3, 4};
  }
  if (letter == 'D' && !is_floating_point(dtype)) std::erase(values, 0);
  for (std::size_t i = 0; values.size() < std::array<std::size_t, 3>{29, 31, 37}[position]; ++i) {
    values.push_back(values[i]);
  }
  return values;
}

/// None if the call must be refused.
std::optional<ScalarType> result_dtype(Takes takes, ScalarType promoted) {
  const bool floats = is_floating_point(promoted);
  switch (takes) {
    case Takes::Any: return promoted;
    case Takes::Numbers: return promoted != Bool ? std::optional(promoted) : std::nullopt;
    case Takes::Floats: return floats ? std::optional(promoted) : std::nullopt;
    case Takes::Integers: return floats || promoted == Bool ? std::nullopt : std::optional(promoted);
    case Takes::Bits: return floats ? std::nullopt : std::optional(promoted);
    case Takes::AsFloats: return floats ? promoted : Float32;
    case Takes::Predicate: return Bool;
  }
  return std::nullopt;
}

/// With `broadcast`, the second argument is a row of the result, and the third a column.
void check_row(Suite& suite, const Row& row, ScalarType dtype, const Shape& shape, bool broadcast = false) {
  Call call{row.overload, {}, row.keywords};
  ScalarType promoted = dtype;
  std::array<Numbers, 3> numbers{Numbers{0}, Numbers{0}, Numbers{0}};
  for (std::size_t i = 0; i < row.arguments.size(); ++i) {
    const char letter = row.arguments[i];
    if (letter == 'S') {
      if (dtype == Bool && !row.overload.starts_with("sub")) promoted = Int64;
      call.args.emplace_back(static_cast<std::int64_t>(2 + i));
      numbers[i] = {static_cast<double>(2 + i)};
      continue;
    }
    const bool whole = !broadcast || i == 0 || row.arguments[0] == 'S';
    const Shape own = whole ? shape : i == 1 ? Shape{shape[1]} : Shape{shape[0], 1};
    const Tensor tensor = tensor_of(values_for(letter, i, dtype), own, letter == 'M' ? Bool : dtype);
    call.args.emplace_back(tensor);
    numbers[i] = elements(tensor, shape);
  }

  const std::optional<ScalarType> gives = result_dtype(row.takes, promoted);
  if (!gives) {
    suite.refuses(call, to_string(dtype));
    return;
  }
  Expected expected{*gives, shape, Numbers(count_of(shape))};
  for (std::size_t index = 0; index < expected.numbers.size(); ++index) {
    const auto at = [&](std::size_t i) { return numbers[i][index % numbers[i].size()]; };
    expected.numbers[index] = row.reference({at(0), at(1), at(2), promoted});
  }
  suite.check(call, {expected},
              {.epsilons = element_size(*gives) == 2 ? 1.0 : 4.0, .scale = truth(row.cancels)});
}

}  // namespace

void check_rows(Suite& suite, const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    suite.on_every_target([&] {
      for (const ScalarType dtype : all_dtypes) check_row(suite, row, dtype, {29 * 31});
      for (const ScalarType dtype : {Int8, Int64, BFloat16, Float32}) check_row(suite, row, dtype, {3});
    });
    for (const ScalarType dtype : {Int8, Int64, BFloat16, Float32}) {
      for (const Shape& shape : {Shape{}, Shape{2, 0}, Shape{64}}) check_row(suite, row, dtype, shape);
      for (const Shape& shape : {Shape{5, 3}, Shape{3, 67}}) check_row(suite, row, dtype, shape, true);
    }
    check_row(suite, row, row.takes == Takes::Bits || row.takes == Takes::Integers ? Int16 : Float32,
              {259, 261}, true);
  }
}

}  // namespace opyard::suite
