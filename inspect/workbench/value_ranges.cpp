#include "inspect/workbench/value_ranges.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "inspect/workbench/elements.h"

namespace opyard::workbench {
namespace {

struct Range {
  double low;
  double high;
  bool has_any_sign = false;
};

Range range_of_floats(Values values, Precision precision, samples::Draw& draw) {
  const auto on_one_side = [&](double low, double high) {
    return draw.chance(0.5) ? Range{low, high} : Range{-high, -low};
  };
  switch (values) {
    case Values::Positive: return {0.125, 4};
    case Values::Negative: return {-4, -0.125};
    case Values::Unit: return {0.02, 0.98};
    case Values::Constant: {
      const double number = draw.one_of({0.0, 0.0, 1.0, -1.5});
      return {number, number};
    }
    case Values::Tiny: {
      const double size = std::pow(precision.epsilon, 0.75);
      return {size / 2, 2 * size, true};
    }
    case Values::Offset: {
      const double middle = std::round(std::pow(precision.epsilon, -0.45));
      return on_one_side(middle - 1, middle + 1);
    }
    case Values::Medium: return draw.chance(0.5) ? Range{-10, 10} : Range{-30, 30};
    case Values::Large: {
      const double size = precision.largest > 1e300 ? 1000 : 300;
      return draw.chance(0.5) ? Range{-size, size} : on_one_side(size * 0.8, size);
    }
    case Values::Huge: {
      const double size = std::pow(precision.largest, 0.65);
      return draw.chance(0.6) ? Range{size / 2, 2 * size, true} : on_one_side(size / 2, 2 * size);
    }
    case Values::Extreme: return {0.55 * precision.largest, 0.68 * precision.largest};
    default: return {-4, 4};
  }
}

/// The top of the range is left out.
Range range_of_integers(Values values, ScalarType dtype) {
  if (dtype == ScalarType::Bool) return {0, 2};
  const bool is_signed = to_string(dtype).starts_with("int");
  const double limit = std::ldexp(1, static_cast<int>(8 * element_size(dtype)) - (is_signed ? 1 : 0));
  switch (values) {
    case Values::Whole: return {is_signed ? -3.0 : 0, 4};
    case Values::Positive: return {1, 10};
    case Values::Negative: return is_signed ? Range{-9, 0} : Range{1, 10};
    case Values::Large: return {std::sqrt(limit), 4 * std::sqrt(limit), is_signed};
    case Values::Huge: return {limit / 2, limit * 0.99, is_signed};
    case Values::Extreme: return {limit / 2, limit * 0.99};
    default: return {is_signed ? -20.0 : 0, 21};
  }
}

Numbers draw_numbers(std::int64_t count, ScalarType dtype, Values values, const samples::Bounds& bounds,
                     samples::Draw& draw) {
  const bool is_whole = !is_inexact(dtype) || values == Values::Whole;
  const Range range = !is_inexact(dtype)        ? range_of_integers(values, dtype)
                      : values == Values::Whole ? Range{-3, 4}
                                                : range_of_floats(values, precision_of(dtype), draw);
  double low = bounds.low.value_or(-HUGE_VAL);
  double high = bounds.high.value_or(HUGE_VAL);
  if (!is_inexact(dtype)) {
    const Range all = range_of_integers(Values::Huge, dtype);
    low = std::max(low, all.has_any_sign ? -all.high : 0);
    high = std::min(high, dtype == ScalarType::Bool ? 1 : all.high);
  }
  const double inner_low = std::max(low, std::min(high, 4.0) - 8);
  const double inner_high = std::min(high, inner_low + 8);

  Numbers numbers(count);
  for (double& number : numbers) {
    number = range.low + draw.fraction() * (range.high - range.low);
    if (is_whole) number = std::floor(number);
    if (range.has_any_sign && draw.chance(0.5)) number = -number;
    if (number >= low && number <= high) continue;
    number = inner_low + draw.fraction() * (inner_high - inner_low);
    if (!is_inexact(dtype)) number = std::max(std::ceil(low), std::min(std::round(number), std::floor(high)));
  }
  return numbers;
}

/// The first and the last are where a loop most often treats an element otherwise.
void sprinkle(Numbers& numbers, double special, samples::Draw& draw) {
  const std::int64_t last = std::ssize(numbers) - 1;
  numbers[draw.one_of<std::int64_t>({0, last, draw.integer(0, last)})] = special;
  if (last > 8) numbers[draw.integer(0, last)] = special;
}

}  // namespace

Tensor draw_elements(const Tensor& like, Values values, const samples::Bounds& bounds, samples::Draw& draw) {
  const ScalarType dtype = like.dtype();
  const bool is_bounded = bounds.low || bounds.high;
  // What a complex function gives for unusual numbers differs from one library to the next.
  const bool is_plain_only = is_complex(dtype) || (is_floating_point(dtype) && element_size(dtype) == 1);
  if (is_plain_only && values > Values::Unit) values = Values::Fine;
  Numbers numbers = draw_numbers(like.numel() * (is_complex(dtype) ? 2 : 1), dtype, values, bounds, draw);
  if (!numbers.empty() && is_inexact(dtype) && !is_bounded) {
    if (values == Values::NaN) sprinkle(numbers, std::numeric_limits<double>::quiet_NaN(), draw);
    if (values == Values::Infinite) sprinkle(numbers, draw.one_of({HUGE_VAL, -HUGE_VAL}), draw);
  }
  Tensor tensor = tensor_with(numbers, like.sizes(), dtype);
  // A double has too few digits for these, and a kernel that goes through one must show.
  if (dtype == ScalarType::Int64 && !is_bounded && (values == Values::Huge || values == Values::Extreme)) {
    for (std::int64_t& element : std::span(tensor.data<std::int64_t>(), numbers.size()))
      element += draw.integer(0, 511);
  }
  return tensor;
}

}  // namespace opyard::workbench
