#include "kernels/common/promotion.h"

namespace opyard::kernels {
namespace {

int category(ScalarType dtype) {
  if (is_floating_point(dtype)) return 2;
  return dtype == ScalarType::Bool ? 0 : 1;
}

ScalarType promote(ScalarType a, ScalarType b) {
  if (a == b) return a;
  if (category(a) != category(b)) return category(a) > category(b) ? a : b;
  if (element_size(a) != element_size(b)) return element_size(a) > element_size(b) ? a : b;
  // Neither holds the other: these are float16 and bfloat16, or uint8 and int8.
  return is_floating_point(a) ? ScalarType::Float32 : ScalarType::Int16;
}

ScalarType promote_weakly(ScalarType strong, ScalarType weak) {
  return category(weak) > category(strong) ? weak : strong;
}

}  // namespace

ScalarType result_dtype(const Tensor& a, const Tensor& b) {
  if ((a.dim() == 0) == (b.dim() == 0)) return promote(a.dtype(), b.dtype());
  return b.dim() == 0 ? promote_weakly(a.dtype(), b.dtype()) : promote_weakly(b.dtype(), a.dtype());
}

ScalarType result_dtype(const Tensor& tensor, Scalar scalar) {
  if (scalar.is_bool()) return tensor.dtype();
  return promote_weakly(tensor.dtype(), scalar.is_int() ? ScalarType::Int64 : ScalarType::Float32);
}

}  // namespace opyard::kernels
