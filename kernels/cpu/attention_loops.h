#pragma once

#include <cstdint>

namespace opyard::kernels::cpu {

/// Replaces a row of scores by the softmax of `scale * score + mask`, and returns the logarithm of its
/// denominator. If each of those is minus infinity, all results are 0. `mask` may be null. The row must have
/// room for `padded_score_count(count)` elements.
template <class T>
using ScoreLoop = T (*)(T* row, std::int64_t count, T scale, const T* mask);

/// A whole number of the widest vectors, and one to spare.
constexpr std::int64_t padded_score_count(std::int64_t count) { return ((count + 15) / 16 + 1) * 16; }

/// That for float or double, compiled for the widest vectors that this CPU has.
template <class T>
ScoreLoop<T> score_loop();

}  // namespace opyard::kernels::cpu
