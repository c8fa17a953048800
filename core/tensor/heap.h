#pragma once

// The built-in allocator of CPU memory. Thread-safe.

#include <cstddef>

namespace opyard::detail {

/// Aligned to 64 bytes, or null if there is no memory.
void* allocate_on_heap(std::size_t bytes) noexcept;

/// `bytes` is what was asked for.
void free_on_heap(void* data, std::size_t bytes) noexcept;

}  // namespace opyard::detail
