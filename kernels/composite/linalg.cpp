#include "kernels/composite/linalg.h"

#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/diagonal.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/eye.h>
#include <opyard/aten/ops/neg.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/where.h>

namespace opyard::kernels::linalg {

Tensor transposed(const Tensor& matrices) { return opyard::transpose(matrices, -2, -1); }

Tensor conjugated(const Tensor& tensor) { return is_complex(tensor.dtype()) ? opyard::conj(tensor) : tensor; }

Tensor adjoint_of(const Tensor& matrices) { return conjugated(transposed(matrices)); }

Tensor diagonal_of(const Tensor& matrices) { return opyard::diagonal(matrices, 0, -2, -1); }

Tensor as_row(const Tensor& vectors) { return opyard::unsqueeze(vectors, -2); }

Tensor as_column(const Tensor& vectors) { return opyard::unsqueeze(vectors, -1); }

Tensor identity_like(const Tensor& model, std::int64_t rows, std::int64_t columns) {
  return opyard::eye(rows, columns, {.dtype = model.dtype(), .device = model.device()});
}

Tensor padded_to(const Tensor& matrices, std::int64_t rows, std::int64_t columns) {
  if (matrices.size(-2) == rows && matrices.size(-1) == columns) return matrices;
  return opyard::constant_pad_nd(matrices, {0, columns - matrices.size(-1), 0, rows - matrices.size(-2)});
}

Tensor signed_diagonal(const Tensor& factors, const Tensor& pivots) {
  const Tensor rows =
      opyard::arange(1, pivots.size(-1) + 1, {.dtype = pivots.dtype(), .device = pivots.device()});
  const Tensor elements = diagonal_of(factors);
  return opyard::where(opyard::eq(pivots, rows), elements, opyard::neg(elements));
}

}  // namespace opyard::kernels::linalg
