// The parts and the conjugates of complex tensors.

#include <aten/kernels/complex.h>
#include <opyard/aten/ops/_conj_physical.h>
#include <opyard/aten/ops/atan2.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/select.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/view_as_real.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/functors.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {

Tensor view_as_real(const Tensor& self) {
  check_dtype("self", self.dtype(), dtypes::complex);
  OPYARD_CHECK(self.sizes().size() < max_dims, "'self' has {} dimensions, so it cannot have one more",
               self.dim());
  Dims sizes(self.sizes());
  Dims strides;
  for (const std::int64_t stride : self.strides()) strides.push_back(checked_sum(0, stride, 2));
  sizes.push_back(2);
  strides.push_back(1);
  const std::int64_t offset = checked_sum(self.storage_offset(), self.storage_offset());
  return make_view_as(self, real_dtype(self.dtype()), sizes, strides, offset);
}

Tensor view_as_complex(const Tensor& self) {
  check_dtype("self", self.dtype(), ScalarType::Float32 | ScalarType::Float64);
  OPYARD_CHECK(self.dim() > 0 && self.size(-1) == 2 && self.stride(-1) == 1,
               "'self' needs a last dimension of size 2 and stride 1, but has shape {} and strides {}",
               self.sizes(), self.strides());
  OPYARD_CHECK(self.storage_offset() % 2 == 0, "the storage offset of 'self' must be even, but is {}",
               self.storage_offset());
  const IntList sizes = self.sizes().first(self.dim() - 1);
  Dims strides(self.strides().first(sizes.size()));
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    OPYARD_CHECK(strides[dim] % 2 == 0 || sizes[dim] == 1,
                 "the strides of 'self' must be even before the last, but are {}", self.strides());
    strides[dim] /= 2;
  }
  return make_view_as(self, promote(self.dtype(), ScalarType::Complex64), sizes, strides,
                      self.storage_offset() / 2);
}

Tensor real(const Tensor& self) {
  return is_complex(self.dtype()) ? opyard::select(opyard::view_as_real(self), -1, 0) : self;
}

Tensor imag(const Tensor& self) {
  check_dtype("self", self.dtype(), dtypes::complex);
  return opyard::select(opyard::view_as_real(self), -1, 1);
}

Tensor conj(const Tensor& self) { return is_complex(self.dtype()) ? opyard::_conj_physical(self) : self; }

Tensor complex_conj(const Tensor& self) { return opyard::_conj_physical(self); }

Tensor conj_physical(const Tensor& self) {
  return is_complex(self.dtype()) ? opyard::_conj_physical(self) : opyard::clone(self);
}

Tensor complex_angle(const Tensor& self) {
  return opyard::contiguous(opyard::atan2(opyard::imag(self), opyard::real(self)));
}

Tensor transposed_matrices(const Tensor& self) {
  OPYARD_CHECK(self.dim() != 1, "'self' must be a matrix or a batch of them, but has shape {}", self.sizes());
  return self.dim() == 0 ? self : opyard::transpose(self, -2, -1);
}

Tensor adjoint(const Tensor& self) { return opyard::conj(transposed_matrices(self)); }

Tensor matrix_adjoint(const Tensor& self) {
  OPYARD_CHECK(self.dim() == 0 || self.dim() == 2,
               "'self' must be a matrix, but has shape {}. mH takes a batch.", self.sizes());
  return adjoint(self);
}

Tensor isreal(const Tensor& self) {
  if (is_complex(self.dtype())) return opyard::eq(opyard::imag(self), 0);
  return opyard::ones_like(self, {.dtype = ScalarType::Bool});
}

}  // namespace opyard::kernels::composite
