#pragma once

// The slow path of sums, variances and norms, for the rare line whose sums or squares left the range of the
// type that the loops compute in.

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

namespace opyard::kernels::cpu {

/// It holds the sum of the squares of any doubles.
using Extended = long double;
static_assert(LDBL_MAX_EXP >= 4 * DBL_MAX_EXP);

/// Whether a mean of squares that were computed in `T` neither overflowed, nor lost more than rounding does
/// to underflow. NaN is not.
template <class T>
bool is_sound(double mean_square) {
  using Limits = std::numeric_limits<T>;
  return mean_square >= Limits::min() / Limits::epsilon() && mean_square <= Limits::max();
}

struct ExtendedMoments {
  Extended count = 0;
  Extended sum = 0;
  Extended mean = 0;
  Extended squares = 0;  ///< The sum of the squared distances from the mean.

  Extended inverse_deviation(double eps) const { return 1 / std::sqrt(squares / count + eps); }
};

/// `all_of(visit)` must call `visit(number)` with each of some numbers while that gives true, and return
/// whether it always did. There are no moments if a number is infinite or NaN, and then the fast path's
/// result stands.
template <class AllOf>
std::optional<ExtendedMoments> extended_moments(const AllOf& all_of) {
  ExtendedMoments moments;
  // Measured from the first number, the mean of equal ones is exact.
  Extended first = 0;
  Extended distances = 0;
  const bool are_finite = all_of([&](double number) {
    if (!std::isfinite(number)) return false;
    if (moments.count == 0) first = number;
    moments.count += 1;
    moments.sum += number;
    distances += number - first;
    return true;
  });
  if (!are_finite) return std::nullopt;
  moments.mean = first + distances / moments.count;
  all_of([&](double number) {
    moments.squares += (number - moments.mean) * (number - moments.mean);
    return true;
  });
  return moments;
}

}  // namespace opyard::kernels::cpu
