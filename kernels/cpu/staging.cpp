#include "kernels/cpu/staging.h"

#include <opyard/kernel/element.h>
#include <opyard/kernel/parallel.h>
#include <opyard/kernel/tensor_spec.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/tiles.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cpu {

Tensor staged_input(const Tensor& tensor, ScalarType dtype, MemoryFormat format) {
  if (tensor.dtype() == dtype && is_packed(tensor, format)) return tensor;
  Tensor staged = TensorSpec(tensor.sizes(), dtype, tensor.device(), format).allocate();
  copy_converting(staged, tensor);
  return staged;
}

Tensor staged_result(const Tensor& out, ScalarType dtype) {
  return out.dtype() == dtype ? out : make_strided_tensor(out.sizes(), out.strides(), dtype);
}

void unstage(const Tensor& out, const Tensor& staged) {
  if (!staged.is_same(out)) copy_converting(out, staged);
}

}  // namespace opyard::kernels::cpu
