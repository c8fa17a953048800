#pragma once

// The fence that calls leave out: one thread has it run on all the others.

namespace opyard::detail {

/// Whether the process started with a way to do that. If not, each call fences for itself.
bool has_process_barrier() noexcept;

/// On return, every other thread has made its earlier stores visible, and will see the caller's. It cannot
/// fail.
void process_barrier() noexcept;

}  // namespace opyard::detail
