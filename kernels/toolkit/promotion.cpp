#include <opyard/kernel/promotion.h>

#include <utility>

#include <opyard/kernel/check.h>

namespace opyard {
namespace {

DtypeCategory category(ScalarType dtype) {
  if (is_floating_point(dtype)) return DtypeCategory::Floating;
  if (is_complex(dtype)) return DtypeCategory::Complex;
  return dtype == ScalarType::Bool ? DtypeCategory::Bool : DtypeCategory::Integer;
}

bool promotes_beside(ScalarType dtype, ScalarType other) {
  return (dtypes::standard | dtypes::complex).contains(dtype) ||
         (category(dtype) == DtypeCategory::Integer && dtypes::floating.contains(other));
}

}  // namespace

ScalarType promote(ScalarType a, ScalarType b) {
  if (a == b) return a;
  OPYARD_CHECK(promotes_beside(a, b) && promotes_beside(b, a),
               "{} and {} have no common dtype. Convert one first.", a, b);
  if (category(a) != category(b)) {
    const auto [low, high] = category(a) < category(b) ? std::pair(a, b) : std::pair(b, a);
    return low == ScalarType::Float64 ? ScalarType::Complex128 : high;
  }
  if (element_size(a) != element_size(b)) return element_size(a) > element_size(b) ? a : b;
  // Neither holds the other: these are float16 and bfloat16, or uint8 and int8.
  return is_floating_point(a) ? ScalarType::Float32 : ScalarType::Int16;
}

ScalarType promote_weakly(ScalarType strong, ScalarType weak) {
  if (category(weak) <= category(strong)) return strong;
  if (!is_complex(weak) || !is_floating_point(strong)) return weak;
  return strong == ScalarType::Float64 ? ScalarType::Complex128 : ScalarType::Complex64;
}

bool can_cast(ScalarType from, ScalarType to) { return category(from) <= category(to); }

}  // namespace opyard
