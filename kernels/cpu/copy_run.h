#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace opyard::kernels::cpu {

inline constexpr std::size_t long_run_bytes = 512;

/// On AMD's CPUs, glibc's memcpy of a few KiB is 2 to 15 times slower when both sides have about the same
/// offset in a page: in 2.41 it then runs backwards, and in 2.36 it uses `rep movsb`. It copies a short piece
/// with no loop at all.
[[gnu::noinline]] inline void copy_long_run(void* to, const void* from, std::size_t bytes) {
  std::size_t step = bytes;
#ifdef __x86_64__
  if (bytes <= (1 << 20) && __builtin_cpu_is("amd")) step = long_run_bytes;
#endif
  for (std::size_t at = 0; at < bytes; at += step) {
    std::memcpy(static_cast<std::byte*>(to) + at, static_cast<const std::byte*>(from) + at,
                std::min(step, bytes - at));
  }
}

/// Copies adjacent elements, which may be few, to where they do not overlap.
template <class T>
[[gnu::always_inline]] inline void copy_run(T* to, const T* from, std::int64_t count) {
  constexpr std::int64_t piece = 16 / sizeof(T);
  if (count * sizeof(T) > long_run_bytes) {
    copy_long_run(to, from, count * sizeof(T));
    return;
  }
  if (count < piece || count > 4 * piece) {
    std::memcpy(to, from, count * sizeof(T));
    return;
  }
  // For a short run the call would cost more than the copy. The last piece may overlap the one before.
  for (std::int64_t i = 0; i < count - piece; i += piece) std::memcpy(to + i, from + i, 16);
  std::memcpy(to + count - piece, from + count - piece, 16);
}

}  // namespace opyard::kernels::cpu
