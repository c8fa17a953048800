#pragma once

// The built-in allocator of CPU memory. Thread-safe.

#include <cstddef>

#include <opyard/base/export.h>

namespace opyard::detail {

/// Gives back the freed blocks that are kept for reuse. Call it before reporting that memory has run out.
OPYARD_API void free_spare_blocks() noexcept;

/// Aligned to 64 bytes, or null if there is no memory even without the spare blocks.
void* allocate_on_heap(std::size_t bytes) noexcept;

/// `bytes` is what was asked for.
void free_on_heap(void* data, std::size_t bytes) noexcept;

}  // namespace opyard::detail
