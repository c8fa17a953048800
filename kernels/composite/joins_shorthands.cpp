// The joins, diagonals and flips that only rearrange a call of others.

#include <algorithm>
#include <vector>

#include <aten/kernels/joins.h>
#include <opyard/aten/ops/atleast_1d.h>
#include <opyard/aten/ops/atleast_2d.h>
#include <opyard/aten/ops/atleast_3d.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/diag_embed.h>
#include <opyard/aten/ops/diagonal.h>
#include <opyard/aten/ops/diagonal_copy.h>
#include <opyard/aten/ops/fill.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/flip.h>
#include <opyard/aten/ops/meshgrid.h>
#include <opyard/aten/ops/repeat.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/unfold.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {

Tensor diag(const Tensor& self, std::int64_t diagonal) {
  OPYARD_CHECK(self.dim() == 1 || self.dim() == 2, "'self' must be a vector or a matrix, but has shape {}",
               self.sizes());
  return self.dim() == 1 ? opyard::diag_embed(self, diagonal) : opyard::diagonal_copy(self, diagonal);
}

Tensor diagflat(const Tensor& self, std::int64_t offset) {
  return opyard::diag_embed(opyard::reshape(self, {self.numel()}), offset);
}

const Tensor& fill_diagonal(const Tensor& self, Scalar fill_value, bool wrap) {
  const IntList sizes = self.sizes();
  OPYARD_CHECK(self.dim() == 2 || (self.dim() > 2 && std::ranges::count(sizes, sizes[0]) == self.dim()),
               "'self' must be a matrix, or have more dimensions of one size, but has shape {}", sizes);
  check_value("fill_value", fill_value, self.dtype());
  Tensor rest = self;
  if (wrap && sizes[0] - 1 > sizes[1]) {
    // Each square is followed by a row that stays as it is.
    const std::int64_t period = sizes[1] + 1;
    opyard::fill_(opyard::diagonal(opyard::unfold(self, 0, period, period), 0, 1, 2), fill_value);
    rest = opyard::slice(self, 0, sizes[0] / period * period);
  }
  while (rest.dim() > 1) rest = opyard::diagonal(rest);
  opyard::fill_(rest, fill_value);
  return self;
}

Tensor concat(TensorList tensors, std::int64_t dim) { return opyard::cat(tensors, dim); }

Tensor hstack(TensorList tensors) {
  return opyard::cat(opyard::atleast_1d(tensors), !tensors.empty() && tensors[0].dim() > 1 ? 1 : 0);
}

Tensor vstack(TensorList tensors) { return opyard::cat(opyard::atleast_2d(tensors), 0); }

Tensor dstack(TensorList tensors) { return opyard::cat(opyard::atleast_3d(tensors), 2); }

Tensor column_stack(TensorList tensors) {
  std::vector<Tensor> columns;
  columns.reserve(tensors.size());
  for (const Tensor& tensor : tensors)
    columns.push_back(tensor.dim() > 1 ? tensor : opyard::reshape(tensor, {tensor.numel(), 1}));
  return opyard::cat(columns, 1);
}

Tensor cartesian_prod(TensorList tensors) {
  for (const Tensor& tensor : tensors) {
    OPYARD_CHECK(tensor.dim() == 1, "each of 'tensors' must be a vector, but one has shape {}",
                 tensor.sizes());
  }
  if (tensors.size() == 1) return tensors[0];
  return opyard::flatten(opyard::stack(opyard::meshgrid(tensors), -1), 0, -2);
}

Tensor tile(const Tensor& self, IntList dims) {
  Dims repeats(std::max(self.sizes().size(), dims.size()) - dims.size(), 1);
  for (const std::int64_t count : dims) repeats.push_back(count);
  return opyard::repeat(self, repeats);
}

Tensor fliplr(const Tensor& self) {
  OPYARD_CHECK(self.dim() >= 2, "'self' must have at least two dimensions, but has shape {}", self.sizes());
  return opyard::flip(self, {1});
}

Tensor flipud(const Tensor& self) {
  OPYARD_CHECK(self.dim() >= 1, "'self' must have at least one dimension");
  return opyard::flip(self, {0});
}

}  // namespace opyard::kernels::composite
