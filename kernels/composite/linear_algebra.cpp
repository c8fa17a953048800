#include "kernels/composite/linear_algebra.h"

#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/addmm.h>
#include <opyard/aten/ops/bmm.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/mm.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/t.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/plans/linear_algebra.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// Makes no call that would change nothing, since each shows in a trace.
Tensor shaped(const Tensor& tensor, IntList sizes) {
  return tensor.sizes() == sizes ? tensor : opyard::reshape(tensor, sizes);
}

/// All but the last dimension.
IntList rows_of(const Tensor& tensor) { return tensor.sizes().first(tensor.sizes().size() - 1); }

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

void check_weight(const Tensor& input, const Tensor& weight) {
  OPYARD_CHECK(input.dim() != 0, "'input' must have at least one dimension");
  if (weight.dim() == 0 || weight.dim() > 2 || weight.size(-1) != input.size(-1)) {
    OPYARD_FAIL("'input' has shape {0}, so 'weight' must have shape [out_features, {1}] or [{1}], not {2}",
                input.sizes(), input.size(-1), weight.sizes());
  }
  check_same_dtype("input", input, "weight", weight);
}

}  // namespace

Tensor matmul(const Tensor& self, const Tensor& other) {
  const auto check = [&](bool holds, std::string_view need) {
    if (holds) return;
    OPYARD_FAIL("'self' has shape {} and 'other' has shape {}, but {}", self.sizes(), other.sizes(), need);
  };
  check(self.dim() > 0 && other.dim() > 0, "each needs at least one dimension");
  const std::int64_t depth = self.size(-1);
  check(other.size(other.dim() == 1 ? 0 : -2) == depth, "'other' needs a row for each column of 'self'");
  Dims batch(batch_of(self));
  check(broadcast_with(batch, batch_of(other)), "the dimensions before the last two must broadcast");
  check_same_dtype("self", self, "other", other);

  Dims sizes = batch;
  if (self.dim() > 1) sizes.push_back(self.size(-2));
  if (other.dim() > 1) sizes.push_back(other.size(-1));
  const Tensor right = other.dim() == 1 ? opyard::view(other, {depth, 1}) : other;
  if (right.dim() == 2) return shaped(opyard::mm(as_rows(self), right), sizes);
  const Tensor left = self.dim() == 1 ? opyard::view(self, {1, depth}) : self;
  return shaped(opyard::bmm(as_batch(left, batch), as_batch(right, batch)), sizes);
}

Tensor linear(const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  check_weight(input, weight);
  Dims sizes(rows_of(input));
  if (weight.dim() == 2) sizes.push_back(weight.size(0));

  const Tensor left = as_rows(input);
  const Tensor right = weight.dim() == 2 ? opyard::t(weight) : opyard::view(weight, {input.size(-1), 1});
  if (!bias) return shaped(opyard::mm(left, right), sizes);

  check_same_dtype("input", input, "bias", *bias);
  // As in PyTorch, a 1-dim input counts as a matrix of one row until the bias is added.
  const bool is_one_row = input.dim() == 1 && weight.dim() == 2;
  if (!broadcasts_to(bias->sizes(), sizes) && !(is_one_row && broadcasts_to(bias->sizes(), {1, sizes[0]}))) {
    OPYARD_FAIL("'bias' has shape {}, which does not broadcast to the result's shape, {}", bias->sizes(),
                sizes);
  }
  if (weight.dim() == 2 && (input.dim() <= 2 || bias->dim() <= 1)) {
    return shaped(opyard::addmm(*bias, left, right), sizes);
  }
  return opyard::add(shaped(opyard::mm(left, right), sizes), *bias);
}

}  // namespace opyard::kernels::composite
