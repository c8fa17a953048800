#include "kernels/plans/scans_and_sorts.h"

#include <opyard/tensor/memory.h>

#include "kernels/plans/dims.h"
#include "kernels/plans/reductions.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::meta {

Tensor cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  constexpr std::string_view op = "aten::cumsum";
  checked_dim(op, "dim", dim, self.dim());
  // PyTorch finds this out only when it has something to add.
  if (dtype == ScalarType::Bool && self.dim() > 0 && self.numel() > 0) refuse(op, "'dtype' cannot be bool");
  return make_tensor(self.sizes(), dtype.value_or(summed_dtype(self.dtype())), self.device());
}

std::tuple<Tensor, Tensor> sort(const Tensor& self, std::int64_t dim, bool /*descending*/) {
  constexpr std::string_view op = "aten::sort";
  checked_dim(op, "dim", dim, self.dim());
  return {make_like(op, self, self.dtype(), self.device()),
          make_like(op, self, ScalarType::Int64, self.device())};
}

std::tuple<Tensor, Tensor> topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool /*largest*/,
                                bool /*sorted*/) {
  constexpr std::string_view op = "aten::topk";
  const std::size_t index = checked_dim(op, "dim", dim, self.dim());
  if (self.dtype() == ScalarType::Bool) refuse(op, "'self' cannot be bool. Convert it to uint8.");
  const std::int64_t length = self.dim() == 0 ? 1 : self.sizes()[index];
  if (k < 0 || k > length) {
    refuse(op, "'k' is {}, but must be from 0 to {}, the size of dimension {} of 'self'", k, length, index);
  }
  Dims sizes(self.sizes());
  if (self.dim() > 0) sizes[index] = k;
  return {make_tensor(sizes, self.dtype(), self.device()),
          make_tensor(sizes, ScalarType::Int64, self.device())};
}

}  // namespace opyard::kernels::meta
