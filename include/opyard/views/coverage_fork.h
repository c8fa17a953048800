#pragma once

#include <sys/types.h>

#include <opyard/base/export.h>

namespace opyard::detail {

/// Has `coverage` start its child processes by this in place of `fork`. It is for an interpreter whose
/// kernels can run in a child only if it has prepared for that. In opyard::views, and thread-safe.
OPYARD_API void set_coverage_fork(pid_t (*function)()) noexcept;

}  // namespace opyard::detail
