#pragma once

#include <cstdint>

namespace opyard::kernels::cpu {

template <class T>
struct Powers {
  T shift;  ///< What was taken from each exponent, so that none overflows.
  T total;  ///< 0 only if every exponent is minus infinity.
};

/// Replaces each score of a row by `exp(scale * score + mask - shift)`. `mask` may be null. The row must have
/// room for `padded_score_count(count)` elements.
template <class T>
using ScoreLoop = Powers<T> (*)(T* row, std::int64_t count, T scale, const T* mask);

/// A whole number of the widest vectors, and one to spare.
constexpr std::int64_t padded_score_count(std::int64_t count) { return ((count + 15) / 16 + 1) * 16; }

/// That for float or double, compiled for the widest vectors that this CPU has.
template <class T>
ScoreLoop<T> score_loop();

}  // namespace opyard::kernels::cpu
