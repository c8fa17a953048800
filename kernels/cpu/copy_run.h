#pragma once

#include <cstdint>
#include <cstring>

namespace opyard::kernels::cpu {

/// Copies adjacent elements, which may be few, to where they do not overlap.
template <class T>
[[gnu::always_inline]] inline void copy_run(T* to, const T* from, std::int64_t count) {
  constexpr std::int64_t piece = 16 / sizeof(T);
  if (count < piece || count > 4 * piece) {
    std::memcpy(to, from, count * sizeof(T));
    return;
  }
  // For a short run the call would cost more than the copy. The last piece may overlap the one before.
  for (std::int64_t i = 0; i < count - piece; i += piece) std::memcpy(to + i, from + i, 16);
  std::memcpy(to + count - piece, from + count - piece, 16);
}

}  // namespace opyard::kernels::cpu
