#pragma once

#include <pthread.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace opyard::detail {

/// Where a thread's stack lies. It is empty if the system cannot tell.
struct ThreadStack {
  /// The calling thread's. This is slow on the main thread, so keep the answer.
  static ThreadStack measure() noexcept {
    ThreadStack stack;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return stack;
    void* lowest = nullptr;
    pthread_attr_getstack(&attributes, &lowest, &stack.bytes);
    stack.lowest = reinterpret_cast<std::uintptr_t>(lowest);
    pthread_attr_destroy(&attributes);
    return stack;
  }

  /// Whether `needed` bytes fit below `frame`, and after them the error that ends a recursion.
  bool has_room(std::uintptr_t frame, std::size_t needed) const noexcept {
    if (frame - lowest >= bytes) return true;  // A fiber's stack, whose size only its owner knows.
    return frame - lowest > std::clamp<std::size_t>(bytes / 4, 24 << 10, 256 << 10) + needed;
  }

  std::uintptr_t lowest = 0;
  std::size_t bytes = 0;
};

}  // namespace opyard::detail
