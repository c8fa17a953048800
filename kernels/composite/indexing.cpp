#include "kernels/composite/indexing.h"

#include <opyard/opyard.h>

#include "kernels/common/indexing_rules.h"
#include "kernels/common/shape_rules.h"

namespace opyard::kernels::composite {

Tensor embedding(const Tensor& weight, const Tensor& indices, std::int64_t /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  const Dims sizes = embedding_sizes(weight, indices);
  const Tensor list = indices.dim() <= 1 ? indices : opyard::reshape(indices, {indices.numel()});
  return opyard::view(opyard::index_select(weight, 0, list), sizes);
}

Tensor scatter_value(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value) {
  // As in PyTorch, a value that is written nowhere need not fit.
  Tensor element = checked_element("aten::scatter", "value", index.numel() == 0 ? 0 : value, self.dtype());
  if (!self.device().is_cpu()) element = opyard::_to_copy(element, {.device = self.device()});
  return opyard::scatter(self, dim, index, make_view(element, index.sizes(), Dims(index.dim(), 0), 0));
}

}  // namespace opyard::kernels::composite
