#include "kernels/cpu/staging.h"

#include <opyard/kernel/overlap.h>
#include <opyard/kernel/tensor_spec.h>

#include "kernels/cpu/tiles.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::cpu {

Tensor staged_input(const Tensor& tensor, ScalarType dtype, MemoryFormat format) {
  Tensor staged = staged_result(tensor, dtype, format);
  if (!staged.is_same(tensor)) copy_converting(staged, tensor);
  return staged;
}

Tensor staged_result(const Tensor& out, ScalarType dtype) {
  if (out.dtype() == dtype && (out.is_contiguous() || is_dense(out))) return out;
  TensorSpec staged(out);
  staged.dtype = dtype;
  return staged.allocate();
}

Tensor staged_result(const Tensor& out, ScalarType dtype, MemoryFormat format) {
  if (out.dtype() == dtype && is_packed(out, format)) return out;
  return TensorSpec(out.sizes(), dtype, out.device(), format).allocate();
}

void unstage(const Tensor& out, const Tensor& staged) {
  if (!staged.is_same(out)) copy_converting(out, staged);
}

void set_all(const Tensor& out, double value) {
  if (out.numel() > 0)
    copy_strided(out.sizes(), Strided::of(out), {&value, ScalarType::Float64, Dims(out.dim(), 0)});
}

}  // namespace opyard::kernels::cpu
