// Products that only call other operators, through the dispatcher, so every layer sees their parts.

#include "kernels/composite/linear_algebra.h"

#include <aten/kernels/linear_algebra.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/addmm.h>
#include <opyard/aten/ops/bmm.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/linear_algebra.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// Makes no call that would change nothing, since each shows in a trace.
Tensor shaped(const Tensor& tensor, IntList sizes) {
  return tensor.sizes() == sizes ? tensor : opyard::reshape(tensor, sizes);
}

/// One matrix of all the rows.
Tensor as_rows(const Tensor& tensor) { return shaped(tensor, {count_of(rows_of(tensor)), tensor.size(-1)}); }

/// The matrices of `tensor`, which has at least two dimensions, broadcast to `batch` and lined up for bmm.
Tensor as_batch(const Tensor& tensor, IntList batch) {
  Dims sizes(batch);
  sizes.push_back(tensor.size(-2));
  sizes.push_back(tensor.size(-1));
  return shaped(tensor.sizes() == sizes ? tensor : opyard::expand(tensor, sizes),
                {count_of(batch), tensor.size(-2), tensor.size(-1)});
}

}  // namespace

Tensor left_factor(const Tensor& self, const Tensor& mat2, ScalarType out_dtype) {
  check_dtype("self", self.dtype(), dtypes::standard);
  check_same_dtype("self", self, "mat2", mat2);
  OPYARD_CHECK(out_dtype == self.dtype() || out_dtype == computed_dtype(self.dtype()),
               "'out_dtype' is {}, but must be that of the factors, {}, or float32 for float16 and bfloat16",
               out_dtype, self.dtype());
  return as(self, out_dtype);
}

Tensor mm_in_dtype(const Tensor& self, const Tensor& mat2, ScalarType out_dtype) {
  const Tensor left = left_factor(self, mat2, out_dtype);
  return opyard::mm(left, as(mat2, out_dtype));
}

Tensor bmm_in_dtype(const Tensor& self, const Tensor& mat2, ScalarType out_dtype) {
  const Tensor left = left_factor(self, mat2, out_dtype);
  return opyard::bmm(left, as(mat2, out_dtype));
}

Tensor matmul(const Tensor& self, const Tensor& other) {
  const Dims sizes = matmul_shape(self, other);
  const std::int64_t depth = self.size(-1);
  const Tensor right = other.dim() == 1 ? opyard::view(other, {depth, 1}) : other;
  if (right.dim() == 2) return shaped(opyard::mm(as_rows(self), right), sizes);
  const Tensor left = self.dim() == 1 ? opyard::view(self, {1, depth}) : self;
  const IntList batch = IntList(sizes).first(sizes.size() - (self.dim() == 1 ? 1 : 2));
  return shaped(opyard::bmm(as_batch(left, batch), as_batch(right, batch)), sizes);
}

Tensor linear(const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  const Dims sizes = linear_shape(input, weight, bias);
  const Tensor left = as_rows(input);
  const Tensor right = weight.dim() == 2 ? opyard::t(weight) : opyard::view(weight, {input.size(-1), 1});
  if (!bias) return shaped(opyard::mm(left, right), sizes);
  if (weight.dim() == 2 && (input.dim() <= 2 || bias->dim() <= 1)) {
    return shaped(opyard::addmm(*bias, left, right), sizes);
  }
  return opyard::add(shaped(opyard::mm(left, right), sizes), *bias);
}

}  // namespace opyard::kernels::composite
