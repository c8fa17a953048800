// The plugin's registrations: the device, and each kernel that schemas/ declares for CUDA.

#include <optional>
#include <utility>

#include <opyard/library.h>

#include "kernels/cuda/convolution.h"
#include "kernels/cuda/copies.h"
#include "kernels/cuda/elementwise.h"
#include "kernels/cuda/indexing.h"
#include "kernels/cuda/linear_algebra.h"
#include "kernels/cuda/norms.h"
#include "kernels/cuda/pooling.h"
#include "kernels/cuda/random.h"
#include "kernels/cuda/reduce.h"
#include "kernels/cuda/resampling.h"
#include "kernels/cuda/scans_and_sorts.h"
#include "kernels/cuda/sequences.h"

namespace opyard::kernels {
namespace {

Device device_in(const Tensor& tensor) { return tensor.device(); }
Device device_in(OptionalTensor tensor) { return tensor ? tensor->device() : Device(); }
Device device_in(std::optional<Device> device) { return device.value_or(Device()); }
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
Kernel scoped(std::string_view op, Result (*kernel)(Parameters...)) {
  return [op, kernel](Parameters... arguments) -> Result {
    const opyard::cuda::OperatorScope scope(op, device_of(arguments...));
    return kernel(arguments...);
  };
}

}  // namespace

OPYARD_LIBRARY_IMPL(aten, CUDA, m) {
  m.backend("CUDA", cuda::runtime::make_backend());
#define OPYARD_KERNEL(op, file, line, ...) \
  m.impl(op, scoped(op, &__VA_ARGS__), KernelOptions{}, {file, line});
#include "CUDA_kernels.inc"
#undef OPYARD_KERNEL
}

}  // namespace opyard::kernels
