// The operator, device and stream that a thread is working for, and the errors that name them.

#include <opyard/base/error.h>
#include <opyard/detail/format.h>

#include "kernels/cuda/runtime/state.h"

namespace opyard::cuda {
namespace {

constinit thread_local const OperatorScope* innermost = nullptr;
/// cuBLAS and cuDNN need the thread to have a context, which cudaGetDevice does not give it.
constinit thread_local bool has_context = false;

}  // namespace

OperatorScope::OperatorScope(std::string_view op, Device device)
    : op_(op), outer_(std::exchange(innermost, this)) {
  try {
    const int index = detail::index_of(device);
    device_ = {DeviceType::CUDA, index};
    check(cudaGetDevice(&previous_device_));
    if (index != previous_device_ || !has_context) check(cudaSetDevice(index));
    has_context = true;
    const Stream* const guarded = detail::Access::guarded_stream(index);
    stream_ =
        guarded != nullptr ? &detail::Access::state(*guarded) : detail::device_state(index).default_stream;
  } catch (...) {
    if (!device_.is_cpu()) cudaSetDevice(previous_device_);
    innermost = outer_;
    throw;
  }
}

OperatorScope::~OperatorScope() {
  // That device was current a moment ago. If it has failed since, its next use reports that.
  if (previous_device_ != device_.index()) cudaSetDevice(previous_device_);
  innermost = outer_;
}

CUstream_st* OperatorScope::stream() const noexcept { return stream_->handle; }

void check(int status) {
  const auto error = static_cast<cudaError_t>(status);
  if (error == cudaSuccess) return;
  cudaGetLastError();  // Or the next library to ask would take this error for its own.
  const char* const advice = error == cudaErrorNoKernelImageForDevice
                                 ? " Build for this GPU with -DCMAKE_CUDA_ARCHITECTURES=native."
                                 : "";
  detail::fail(
      fmt::format("CUDA failed with {}: {}.{}", cudaGetErrorName(error), cudaGetErrorString(error), advice));
}

namespace detail {

const OperatorScope& current_scope() noexcept { return *innermost; }

std::string_view current_op() noexcept { return innermost != nullptr ? Access::op(*innermost) : ""; }

void fail(std::string_view cause) {
  const std::string_view op = current_op();
  throw Error(fmt::format("{}{}{}", op, op.empty() ? "" : ": ", cause));
}

}  // namespace detail
}  // namespace opyard::cuda
