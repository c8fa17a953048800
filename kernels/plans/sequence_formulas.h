#pragma once

// The element at each index of a range, a window or a list of places, on the host or a CUDA device.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <variant>

#include "kernels/plans/scalar_math.h"

namespace opyard::kernels {
namespace formulas {

/// Integers wrap.
template <class T>
struct Range {
  T first;
  T step;

  OPYARD_HOST_DEVICE T operator()(std::int64_t i) const {
    return ScalarMath<T>::add(first, ScalarMath<T>::mul(step, static_cast<T>(i)));
  }
};

template <class T>
struct Constant {
  T value;

  OPYARD_HOST_DEVICE T operator()(std::int64_t /*i*/) const { return value; }
};

/// Even steps between two ends. Each half counts from its own end, so both are exact.
struct Spacing {
  double start;
  double end;
  std::int64_t count;
  double step = (end - start) / static_cast<double>(count - 1);

  OPYARD_HOST_DEVICE double operator()(std::int64_t i) const {
    return i < count / 2 ? start + step * static_cast<double>(i)
                         : end - step * static_cast<double>(count - 1 - i);
  }
};

struct Powers {
  double base;
  Spacing exponent;

  OPYARD_HOST_DEVICE double operator()(std::int64_t i) const {
    const double power = exponent(i);
    // CUDA's 3 to the 1 is just under 3, which an integer dtype would truncate.
    const bool is_whole = power >= 0 && power == std::rint(power) && base == std::rint(base);
    return is_whole ? std::rint(std::pow(base, power)) : std::pow(base, power);
  }
};

struct TriangularWindow {
  double period = 1;

  OPYARD_HOST_DEVICE double operator()(std::int64_t i) const {
    return 1 - std::fabs(2 * (static_cast<double>(i) / period) - 1);
  }
};

struct CosineWindow {
  double constant;
  double first;
  double second = 0;
  double period = 1;

  OPYARD_HOST_DEVICE double operator()(std::int64_t i) const {
    const double cosine = std::cos(2 * std::numbers::pi * (static_cast<double>(i) / period));
    return constant - first * cosine + second * (2 * cosine * cosine - 1);
  }
};

/// The rows, and then the columns, of the places in a matrix on one side of a diagonal.
struct TrianglePlaces {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t diagonal;  ///< From `-rows` to `columns`.
  bool is_lower;
  std::int64_t count = places_above(rows);

  constexpr std::int64_t operator()(std::int64_t i) const {
    const std::int64_t place = i < count ? i : i - count;
    std::int64_t row = 0;
    for (std::int64_t end = rows; end - row > 1;) {
      const std::int64_t middle = row + (end - row) / 2;
      (places_above(middle) <= place ? row : end) = middle;
    }
    return i < count ? row : first_column(row) + place - places_above(row);
  }

  constexpr std::int64_t first_column(std::int64_t row) const {
    return is_lower ? 0 : std::max<std::int64_t>(row + diagonal, 0);
  }

  /// How many lie in the rows before `row`.
  constexpr std::int64_t places_above(std::int64_t row) const {
    const std::int64_t last = is_lower ? diagonal : diagonal - 1;
    const std::int64_t first = std::clamp<std::int64_t>(-last, 0, row);
    const std::int64_t full = std::clamp(columns - last, first, row);
    // The rows from `first` up to `full` each have one place more than the one before.
    const std::int64_t growing = full - first;
    const std::int64_t lower =
        growing * (first + last) + growing * (growing + 1) / 2 + (row - full) * columns;
    return is_lower ? lower : row * columns - lower;
  }
};

}  // namespace formulas

using Formula =
    std::variant<formulas::Range<std::int64_t>, formulas::Range<double>, formulas::Constant<std::int64_t>,
                 formulas::Constant<double>, formulas::Spacing, formulas::Powers, formulas::TriangularWindow,
                 formulas::CosineWindow, formulas::TrianglePlaces>;

}  // namespace opyard::kernels
