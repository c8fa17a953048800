#include "kernels/plans/vector_norms.h"

#include <cmath>

#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>

namespace opyard::kernels {
namespace {

ScalarType dtype_of_norm(std::string_view name, ScalarType dtype) {
  check_dtype(name, dtype, dtypes::floating | ScalarType::Complex64 | ScalarType::Complex128);
  if (dtype == ScalarType::Complex64) return ScalarType::Float32;
  return dtype == ScalarType::Complex128 ? ScalarType::Float64 : dtype;
}

}  // namespace

ReducePlan plan_vector_norm(const Tensor& self, Scalar ord, std::optional<IntList> dim, bool keepdim,
                            std::optional<ScalarType> dtype) {
  const ScalarType own = dtype_of_norm("self", self.dtype());
  const ScalarType wanted = dtype ? dtype_of_norm("dtype", *dtype) : own;
  OPYARD_CHECK(promote(own, wanted) == wanted, "'dtype' is {}, which cannot hold each value of {}", *dtype,
               self.dtype());
  OPYARD_CHECK(!ord.is_complex(), "the order of a norm must be real, but it is {}", ord);
  // These orders have no value for no elements.
  if (ord.to_double() < 0 || std::isinf(ord.to_double()))
    plan_extreme(Statistic::Max, self, dim.value_or(IntList()), keepdim);
  return plan_total(Statistic::Sum, self, dim, keepdim, wanted);
}

}  // namespace opyard::kernels
