#include "kernels/plans/histograms.h"

#include <algorithm>

#include <opyard/kernel/check.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {

void check_bincount(const Tensor& self, OptionalTensor weights, std::int64_t minlength) {
  check_dtype("self", self.dtype(), dtypes::integral);
  OPYARD_CHECK(self.dim() == 1, "'self' must be a vector, but has shape {}", self.sizes());
  OPYARD_CHECK(minlength >= 0, "'minlength' must be 0 or more, but it is {}", minlength);
  if (weights) check_dtype("weights", weights->dtype(), dtypes::standard);
  if (weights) check_shape("weights", *weights, self.sizes());
}

std::int64_t counted_bins(std::int64_t least, std::int64_t most, std::int64_t minlength) {
  OPYARD_CHECK(least >= 0, "'self' holds {}, but must not be negative", least);
  return std::max(checked_sum(most, 1), minlength);
}

}  // namespace opyard::kernels
