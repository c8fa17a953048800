#include "kernels/composite/indexing.h"

#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/kernel/check.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/plans/arithmetic.h"
#include "kernels/plans/indexing.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {

Tensor embedding(const Tensor& weight, const Tensor& indices, std::int64_t /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  const Dims sizes = embedding_sizes(weight, indices);
  const Tensor list = indices.dim() <= 1 ? indices : opyard::reshape(indices, {indices.numel()});
  return opyard::view(opyard::index_select(weight, 0, list), sizes);
}

Tensor scatter_value(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value) {
  // As in PyTorch, a value that is written nowhere need not fit.
  if (index.numel() == 0) value = 0;
  check_sign("value", value, self.dtype());
  Tensor element = checked_element("value", value, self.dtype());
  if (!self.device().is_cpu()) element = opyard::_to_copy(element, {.device = self.device()});
  return opyard::scatter(self, dim, index, make_view(element, index.sizes(), Dims(index.dim(), 0), 0));
}

Tensor index_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                 Scalar alpha) {
  const std::size_t along = check_index_add(self, dim, index, source);
  const Tensor terms = is_integer_one(alpha) ? source
                                             : opyard::add(opyard::zeros_like(source), source,
                                                           checked_alpha(alpha, self.dtype(), false));
  Dims sizes(self.sizes().size(), 1);
  if (self.dim() > 0) sizes[along] = index.numel();
  const Tensor positions = opyard::expand(opyard::reshape(moved_beside(index, self), sizes), source.sizes());
  return scatter_sums("index", self, along, positions, terms);
}

Tensor scatter_sums(std::string_view name, const Tensor& self, std::size_t dim, const Tensor& index,
                    const Tensor& src) {
  try {
    return opyard::scatter_add(self, static_cast<std::int64_t>(dim), index, src);
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("each element of '{}' must be from 0 to {}.\n  {}", name, extent_of(self, dim) - 1,
                error.what());
  }
}

Tensor moved_beside(const Tensor& index, const Tensor& indexed) {
  return index.device() == indexed.device() ? index : opyard::_to_copy(index, {.device = indexed.device()});
}

}  // namespace opyard::kernels::composite
