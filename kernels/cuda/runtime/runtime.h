#pragma once

// What the runtime gives to the plugin, beyond <opyard/cuda.h>.

#include <cstddef>
#include <string_view>

#include <opyard/cuda.h>

#include "kernels/cuda/runtime/fault.h"

namespace opyard::cuda::detail {

OPYARD_API Ref<Backend> make_backend();

/// The calling thread's innermost one, which must exist.
OPYARD_API const OperatorScope& current_scope() noexcept;
/// The operator of that scope, or "" if there is none.
OPYARD_API std::string_view current_op() noexcept;

/// Throws an Error that names the operator of the current scope, if there is one.
[[noreturn]] OPYARD_API void fail(std::string_view cause);

/// Where kernels on the current scope's stream report.
OPYARD_API FaultRecord* fault_record() noexcept;

/// Whether OPYARD_CUDA_BLOCKING asks that a fault be thrown by the call that has it.
OPYARD_API bool is_blocking() noexcept;

/// Waits for the current scope's stream, like `Stream::synchronize`.
OPYARD_API void synchronize();

OPYARD_API bool is_pinned(const void* host_memory);

/// Between CUDA devices, or one and the CPU, in the order of their current streams. Without `non_blocking`,
/// the host's memory may be used again on return.
OPYARD_API void copy_bytes(void* to, Device to_device, const void* from, Device from_device,
                           std::size_t bytes, bool non_blocking);

OPYARD_API bool is_tf32_allowed() noexcept;

}  // namespace opyard::cuda::detail
