#include "kernels/plans/promotion.h"

namespace opyard::kernels {
namespace {

int category(ScalarType dtype) {
  if (is_floating_point(dtype)) return 2;
  return dtype == ScalarType::Bool ? 0 : 1;
}

}  // namespace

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

bool can_cast(ScalarType from, ScalarType to) { return category(from) <= category(to); }

}  // namespace opyard::kernels
