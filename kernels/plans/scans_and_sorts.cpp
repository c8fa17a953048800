#include "kernels/plans/scans_and_sorts.h"

#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/reductions.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::meta {

Tensor cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  checked_dim("dim", dim, self.dim());
  // PyTorch finds this out only when it has something to add.
  if (dtype == ScalarType::Bool && self.dim() > 0 && self.numel() > 0) OPYARD_FAIL("'dtype' cannot be bool");
  return make_tensor(self.sizes(), dtype.value_or(summed_dtype(self.dtype())), self.device());
}

std::tuple<Tensor, Tensor> sort(const Tensor& self, std::int64_t dim, bool /*descending*/) {
  checked_dim("dim", dim, self.dim());
  return {make_like(self, self.dtype(), self.device()), make_like(self, ScalarType::Int64, self.device())};
}

std::tuple<Tensor, Tensor> topk(const Tensor& self, std::int64_t k, std::int64_t dim, bool /*largest*/,
                                bool /*sorted*/) {
  const std::size_t index = checked_dim("dim", dim, self.dim());
  OPYARD_CHECK(self.dtype() != ScalarType::Bool, "'self' cannot be bool. Convert it to uint8.");
  const std::int64_t length = self.dim() == 0 ? 1 : self.sizes()[index];
  if (k < 0 || k > length) {
    OPYARD_FAIL("'k' is {}, but must be from 0 to {}, the size of dimension {} of 'self'", k, length, index);
  }
  Dims sizes(self.sizes());
  if (self.dim() > 0) sizes[index] = k;
  return {make_tensor(sizes, self.dtype(), self.device()),
          make_tensor(sizes, ScalarType::Int64, self.device())};
}

}  // namespace opyard::kernels::meta
