#pragma once

// What a fork waits for, and which threads it leaves behind.

#include <cstdint>

#include <opyard/base/export.h>

namespace opyard::detail {

/// The two ends of a DeferFork, for scopes that are no block.
void defer_forks() noexcept;
void allow_forks() noexcept;

/// Never 0, below 2^31, and given to no other thread of this process or of those that it was forked from.
OPYARD_API std::uint32_t thread_number() noexcept;
/// Whether that thread is one of a parent process, and so will never run here.
OPYARD_API bool was_left_behind(std::uint32_t thread) noexcept;

}  // namespace opyard::detail
