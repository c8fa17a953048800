#include <opyard/tensor/memory.h>

#include "kernels/common/meta.h"
#include "kernels/common/refuse.h"

namespace opyard::kernels::meta {
namespace {

void check_matrix(std::string_view op, std::string_view name, const Tensor& tensor) {
  if (tensor.dim() != 2)
    refuse(op, "'{}' must be a matrix, but has shape {}", name, to_string(tensor.sizes()));
}

}  // namespace

Tensor mm(const Tensor& self, const Tensor& mat2) {
  constexpr std::string_view op = "aten::mm";
  check_matrix(op, "self", self);
  check_matrix(op, "mat2", mat2);
  if (self.size(1) != mat2.size(0)) {
    refuse(op,
           "'self' has shape {} and 'mat2' has shape {}, but 'mat2' needs a row for each column of 'self'",
           to_string(self.sizes()), to_string(mat2.sizes()));
  }
  if (self.dtype() != mat2.dtype()) {
    refuse(op, "'self' is {} and 'mat2' is {}, but they must have one dtype", to_string(self.dtype()),
           to_string(mat2.dtype()));
  }
  // PyTorch refuses bool only once there is something to multiply.
  if (self.dtype() == ScalarType::Bool && self.numel() > 0 && mat2.numel() > 0) {
    refuse(op, "'self' and 'mat2' must hold numbers, but they are bool");
  }
  return make_tensor({self.size(0), mat2.size(1)}, self.dtype(), self.device());
}

}  // namespace opyard::kernels::meta
