#pragma once

// What a CUDA kernel may ask of the call that it serves. The registration has opened an OperatorScope.

#include <cstdint>

#include "kernels/cuda/runtime/runtime.h"

namespace opyard::kernels::cuda {

namespace runtime = opyard::cuda::detail;
using opyard::cuda::check;
using runtime::current_scope;

/// The widest access that a thread can make.
inline constexpr int pack_bytes = 16;

/// The first element of `tensor`. Throws ArgumentError unless that is on the call's device.
void* device_data(const Tensor& tensor);

template <class T>
T* device_data(const Tensor& tensor) {
  return static_cast<T*>(device_data(tensor));
}

/// A contiguous tensor on the call's device. Its memory is stream-ordered, so it may go once its last kernel
/// has been launched.
Tensor make_scratch(IntList sizes, ScalarType dtype);

/// `kernel` has one parameter, which `body` points to. No blocks is no launch.
void launch_kernel(const void* kernel, std::int64_t blocks, const void* body);

}  // namespace opyard::kernels::cuda
