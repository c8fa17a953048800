#pragma once

// For the parts of opyard that run kernels in a child process.

#include <sys/types.h>

#include <opyard/base/export.h>

namespace opyard::detail {

/// As `fork`, or by the function that was set.
OPYARD_API pid_t fork_for_kernels();

/// For an interpreter whose kernels can run in a child only if it has prepared for that. Thread-safe.
OPYARD_API void set_fork_function(pid_t (*function)()) noexcept;

}  // namespace opyard::detail
