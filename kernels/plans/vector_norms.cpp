#include "kernels/plans/vector_norms.h"

#include <cmath>

#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>

#include "kernels/plans/functors.h"
#include "kernels/plans/gradients.h"

namespace opyard::kernels {
namespace {

ScalarType dtype_of_norm(std::string_view name, ScalarType dtype) {
  check_dtype(name, dtype, dtypes::floating | dtypes::complex);
  return real_dtype(dtype);
}

}  // namespace

ReducePlan plan_vector_norm(const Tensor& self, Scalar ord, std::optional<IntList> dim, bool keepdim,
                            std::optional<ScalarType> dtype) {
  const ScalarType own = dtype_of_norm("self", self.dtype());
  const ScalarType wanted = dtype ? dtype_of_norm("dtype", *dtype) : own;
  OPYARD_CHECK(!dtype || is_complex(*dtype) == is_complex(self.dtype()),
               "'dtype' is {} and 'self' is {}, but both must be complex or neither", *dtype, self.dtype());
  OPYARD_CHECK(promote(own, wanted) == wanted, "'dtype' is {}, which cannot hold each value of {}", *dtype,
               self.dtype());
  OPYARD_CHECK(!ord.is_complex(), "the order of a norm must be real, but it is {}", ord);
  // These orders have no value for no elements.
  if (ord.to_double() < 0 || std::isinf(ord.to_double()))
    plan_extreme(Statistic::Max, self, dim.value_or(IntList()), keepdim);
  return plan_total(Statistic::Sum, self, dim, keepdim, wanted);
}

void check_slice_numbers(std::string_view name, const Tensor& numbers, const Tensor& v, std::size_t dim) {
  check_dtype(name, numbers.dtype(), dtypes::floating);
  const std::int64_t count = v.dim() == 0 ? 1 : v.sizes()[dim];
  OPYARD_CHECK(numbers.numel() == count, "'{}' has shape {}, but needs a number for each of {} slices", name,
               numbers.sizes(), count);
}

std::size_t check_weight_norm_backward(const Tensor& grad_w, const Tensor& saved_v, const Tensor& saved_g,
                                       const Tensor& saved_norms, std::int64_t dim) {
  check_gradient("grad_w", grad_w, saved_v.sizes());
  check_same_dtype("grad_w", grad_w, "saved_v", saved_v);
  const std::size_t along = checked_dim("dim", dim, saved_v.dim());
  check_slice_numbers("saved_g", saved_g, saved_v, along);
  check_slice_numbers("saved_norms", saved_norms, saved_v, along);
  return along;
}

}  // namespace opyard::kernels
