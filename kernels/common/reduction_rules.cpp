#include <opyard/tensor/memory.h>

#include "kernels/common/dims.h"
#include "kernels/common/meta.h"
#include "kernels/common/refuse.h"

namespace opyard::kernels::meta {

DimSet reduced_dims(std::string_view op, const Tensor& self, std::optional<IntList> dim) {
  DimSet reduced;
  if (!dim || dim->empty()) return reduced.set();
  // A 0-dim tensor takes 0 and -1, as if it had one dimension.
  const std::int64_t ndim = std::max<std::int64_t>(self.dim(), 1);
  for (const std::int64_t given : *dim) {
    if (given < -ndim || given >= ndim) {
      refuse(op, "'dim' holds {}, but 'self' has shape {}. Use {} to {}.", given, to_string(self.sizes()),
             -ndim, ndim - 1);
    }
    const std::int64_t index = given < 0 ? given + ndim : given;
    if (reduced[index]) refuse(op, "'dim' names dimension {} twice", index);
    reduced[index] = true;
  }
  return reduced;
}

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype) {
  return meta::sum_dims(self, std::nullopt, false, dtype);
}

Tensor sum_dims(const Tensor& self, std::optional<IntList> dim, bool keepdim,
                std::optional<ScalarType> dtype) {
  const DimSet reduced = reduced_dims("aten::sum.dim_IntList", self, dim);
  Dims sizes;
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (keepdim || !reduced[i]) sizes.push_back(reduced[i] ? 1 : self.sizes()[i]);
  }
  const ScalarType natural = is_floating_point(self.dtype()) ? self.dtype() : ScalarType::Int64;
  return make_tensor(sizes, dtype.value_or(natural), self.device());
}

}  // namespace opyard::kernels::meta
