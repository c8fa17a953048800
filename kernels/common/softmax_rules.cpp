#include "kernels/common/softmax_rules.h"

#include <opyard/tensor/memory.h>

#include "kernels/common/refuse.h"
#include "kernels/common/shape_rules.h"

namespace opyard::kernels::meta {
namespace {

Tensor softmax_result(std::string_view op, const Tensor& self, std::int64_t dim, bool half_to_float) {
  if (half_to_float) refuse(op, "'half_to_float' must be false. Give softmax or log_softmax a 'dtype'.");
  checked_dim(op, "dim", dim, self.dim());
  if (!is_floating_point(self.dtype()) && self.numel() > 0) {
    refuse(op, "'self' must be floating point, not {}. Give softmax or log_softmax a 'dtype'.",
           to_string(self.dtype()));
  }
  return make_tensor(self.sizes(), self.dtype(), self.device());
}

}  // namespace

Tensor softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return softmax_result("aten::_softmax", self, dim, half_to_float);
}

Tensor log_softmax(const Tensor& self, std::int64_t dim, bool half_to_float) {
  return softmax_result("aten::_log_softmax", self, dim, half_to_float);
}

}  // namespace opyard::kernels::meta
