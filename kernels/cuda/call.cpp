#include "kernels/cuda/call.h"

#include <limits>

#include <cuda_runtime_api.h>

#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/cuda/plans/teams.h"

namespace opyard::kernels::cuda {

void* device_data(const Tensor& tensor) {
  const opyard::cuda::OperatorScope& scope = current_scope();
  OPYARD_CHECK(tensor.device() == scope.device(), "its tensors are on {} and {}. Move them to one device.",
               scope.device().to_string(), tensor.device().to_string());
  return tensor.raw_data();
}

Tensor make_scratch(IntList sizes, ScalarType dtype) {
  return make_tensor(sizes, dtype, current_scope().device());
}

void launch_kernel(const void* kernel, std::int64_t blocks, const void* body) {
  if (blocks == 0) return;
  if (blocks > std::numeric_limits<std::int32_t>::max()) runtime::fail("the work is too much for one launch");
  void* parameters[] = {const_cast<void*>(body)};
  check(cudaLaunchKernel(kernel, dim3(blocks), dim3(block_threads), parameters, 0, current_scope().stream()));
}

}  // namespace opyard::kernels::cuda
