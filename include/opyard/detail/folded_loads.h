#pragma once

// Atomic loads that are an operand of the instruction that uses them. GCC gives each an instruction of its
// own, and a whole call has only about thirty. On x86 every aligned load is atomic, and acquires.

#include <atomic>
#include <cstdint>

#if defined(__x86_64__) && !defined(__clang__) && !defined(__CUDACC__) && !defined(__SANITIZE_THREAD__)
#define OPYARD_DETAIL_FOLDS_LOADS
#endif

namespace opyard::detail {

/// `bits | source`, with a relaxed load.
[[gnu::always_inline]] inline std::uint64_t or_relaxed(std::uint64_t bits,
                                                       const std::atomic<std::uint64_t>& source) noexcept {
#ifdef OPYARD_DETAIL_FOLDS_LOADS
  asm volatile("or {%1, %0|%0, %1}" : "+r"(bits) : "m"(source));
  return bits;
#else
  return bits | source.load(std::memory_order_relaxed);
#endif
}

/// `source != value`, with an acquiring load.
template <class T>
[[gnu::always_inline]] inline bool differs_acquire(const std::atomic<T*>& source, T* value) noexcept {
#ifdef OPYARD_DETAIL_FOLDS_LOADS
  bool differs = false;
  asm volatile("cmp {%1, %2|%2, %1}" : "=@ccne"(differs) : "m"(source), "r"(value) : "memory");
  return differs;
#else
  return source.load(std::memory_order_acquire) != value;
#endif
}

}  // namespace opyard::detail
