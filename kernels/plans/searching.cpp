#include "kernels/plans/searching.h"

#include <algorithm>
#include <limits>

#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>

#include "kernels/plans/elementwise.h"

namespace opyard::kernels {

SearchPlan plan_search(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right,
                       std::optional<std::string_view> side, OptionalTensor sorter) {
  OPYARD_CHECK(!side || side == "left" || side == "right", "'side' is '{}', but must be left or right",
               *side);
  OPYARD_CHECK(!right || side != "left", "'side' is left, but 'right' is true");
  const IntList sizes = sorted_sequence.sizes();
  OPYARD_CHECK(!sizes.empty(), "'sorted_sequence' must have at least one dimension");
  OPYARD_CHECK(sizes.size() == 1 || (sizes.size() == self.sizes().size() &&
                                     std::equal(sizes.begin(), sizes.end() - 1, self.sizes().begin())),
               "'sorted_sequence' has shape {} and 'self' {}, but only their last sizes may differ", sizes,
               self.sizes());
  OPYARD_CHECK(!out_int32 || sizes.back() < std::numeric_limits<std::int32_t>::max(),
               "'sorted_sequence' has rows of {} elements, which int32 cannot count", sizes.back());
  if (sorter) {
    check_dtype("sorter", sorter->dtype(), ScalarType::Int64);
    check_shape("sorter", *sorter, sizes);
  }
  return {right || side == "right",
          compared_dtype("sorted_sequence", sorted_sequence, "self", self),
          {self.sizes(), out_int32 ? ScalarType::Int32 : ScalarType::Int64, sorted_sequence.device()}};
}

void check_compared_slices(const Tensor& self, std::int64_t dim) {
  check_dtype("self", self.dtype(), dtypes::standard);
  OPYARD_CHECK(self.dim() > 0, "'self' must have at least one dimension");
  checked_dim("dim", dim, self.dim());
}

ScalarType compared_dtype(const char* name, const Tensor& tensor, const char* other_name,
                          const Tensor& other) {
  check_dtype(name, tensor.dtype(), dtypes::standard);
  check_dtype(other_name, other.dtype(), dtypes::standard);
  const Operand operands[] = {{name, tensor}, {other_name, other}};
  const ScalarType dtype = promoted_dtype(traits::any_dtype, operands);
  return is_floating_point(dtype) ? dtype : promote(tensor.dtype(), other.dtype());
}

}  // namespace opyard::kernels
