#pragma once

// How the generated sources register CUDA's kernels. Each runs in an OperatorScope, on its arguments' device.

#include <optional>
#include <string_view>

#include <opyard/cuda.h>
#include <opyard/detail/planned_kernels.h>
#include <opyard/library.h>
#include <opyard/ops/generated_calls.h>

namespace opyard::kernels::cuda {

inline Device device_in(TensorList tensors) { return tensors.empty() ? Device() : tensors[0].device(); }
inline Device device_in(const Tensor& tensor) { return tensor.device(); }
inline Device device_in(OptionalTensor tensor) { return tensor ? tensor->device() : Device(); }
inline Device device_in(std::optional<Device> device) { return device.value_or(Device()); }
template <class Other>
Device device_in(const Other& /*argument*/) {
  return {};
}

/// That of the first argument that is on a CUDA device, or else the current one.
template <class... Arguments>
Device device_of(const Arguments&... arguments) {
  Device found;
  return (((found = device_in(arguments)).type() == DeviceType::CUDA) || ...) ? found : DeviceType::CUDA;
}

/// The kernel is a pointer, so that those of one signature share their code.
template <class Result, class... Parameters>
[[gnu::noinline]] void add_kernel(Library& library, std::string_view op, Result (*kernel)(Parameters...),
                                  SourceLine where) {
  const auto scoped = [op, kernel](Parameters... arguments) -> Result {
    const opyard::cuda::OperatorScope scope(op, device_of(arguments...));
    return kernel(arguments...);
  };
  library.impl(op, scoped, KernelOptions{}, where);
}

/// For an in-place or out= form.
void add_kernel(Library& library, std::string_view op, const detail::Forms& forms, SourceLine where);

}  // namespace opyard::kernels::cuda
