#include "kernels/plans/linear_algebra.h"

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/element.h>

#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

void check_dims(std::string_view name, const Tensor& tensor, std::int64_t ndim) {
  OPYARD_CHECK(tensor.dim() == ndim, "'{}' must be {}, but has shape {}", name,
               ndim == 2 ? "a matrix" : "a 3-dim batch of matrices", tensor.sizes());
}

/// PyTorch refuses bool only once there is something to multiply.
void check_numbers(std::string_view name, const Tensor& left, std::string_view right_name,
                   const Tensor& right) {
  OPYARD_CHECK(left.dtype() != ScalarType::Bool || left.numel() == 0 || right.numel() == 0,
               "'{}' and '{}' must hold numbers, but they are bool", name, right_name);
}

/// The left factor is the argument `name`, and the right one is always `mat2`.
void check_factors(std::string_view name, const Tensor& left, const Tensor& mat2, std::int64_t ndim) {
  check_dims(name, left, ndim);
  check_dims("mat2", mat2, ndim);
  OPYARD_CHECK(
      left.size(-1) == mat2.size(-2),
      "'{0}' has shape {1} and 'mat2' has shape {2}, but 'mat2' needs a row for each column of '{0}'", name,
      left.sizes(), mat2.sizes());
  check_same_dtype(name, left, "mat2", mat2);
  check_numbers(name, left, "mat2", mat2);
}

}  // namespace

ProductPlan plan_mm(const Tensor& self, const Tensor& mat2) {
  check_factors("self", self, mat2, 2);
  return {{self.size(0), mat2.size(1)}, self};
}

ProductPlan plan_addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, Scalar beta,
                       Scalar alpha) {
  check_factors("mat1", mat1, mat2, 2);
  check_same_dtype("self", self, "mat1", mat1);
  const std::int64_t sizes[] = {mat1.size(0), mat2.size(1)};
  OPYARD_CHECK(broadcasts_to(self.sizes(), sizes),
               "'self' has shape {}, which does not broadcast to the product's shape, {}", self.sizes(),
               sizes);
  if (mat1.numel() > 0 && mat2.numel() > 0) {
    if (!is_integer_one(beta)) check_fits("beta", beta, computed_dtype(self.dtype()));
    if (!is_integer_one(alpha)) check_fits("alpha", alpha, computed_dtype(self.dtype()));
  }
  ProductPlan plan(sizes, mat1);
  plan.alpha = alpha;
  plan.beta = beta;
  plan.result.overwrites = Overwrites::FirstInput;
  return plan;
}

ProductPlan plan_bmm(const Tensor& self, const Tensor& mat2) {
  check_factors("self", self, mat2, 3);
  OPYARD_CHECK(self.size(0) == mat2.size(0),
               "'self' holds {} matrices and 'mat2' holds {}, but they must hold as many. matmul broadcasts.",
               self.size(0), mat2.size(0));
  return {{self.size(0), self.size(1), mat2.size(2)}, self};
}

Dims matmul_shape(const Tensor& self, const Tensor& other) {
  const auto check = [&](bool holds, std::string_view need) {
    OPYARD_CHECK(holds, "'self' has shape {} and 'other' has shape {}, but {}", self.sizes(), other.sizes(),
                 need);
  };
  check(self.dim() > 0 && other.dim() > 0, "each needs at least one dimension");
  check(other.size(other.dim() == 1 ? 0 : -2) == self.size(-1),
        "'other' needs a row for each column of 'self'");
  Dims sizes(batch_of(self));
  check(broadcast_with(sizes, batch_of(other)), "the dimensions before the last two must broadcast");
  check_same_dtype("self", self, "other", other);
  if (self.dim() > 1) sizes.push_back(self.size(-2));
  if (other.dim() > 1) sizes.push_back(other.size(-1));
  return sizes;
}

Dims linear_shape(const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  OPYARD_CHECK(input.dim() != 0, "'input' must have at least one dimension");
  OPYARD_CHECK((weight.dim() == 1 || weight.dim() == 2) && weight.size(-1) == input.size(-1),
               "'input' has shape {0}, so 'weight' must have shape [out_features, {1}] or [{1}], not {2}",
               input.sizes(), input.size(-1), weight.sizes());
  check_same_dtype("input", input, "weight", weight);
  Dims sizes(rows_of(input));
  if (weight.dim() == 2) sizes.push_back(weight.size(0));
  if (!bias) return sizes;
  check_same_dtype("input", input, "bias", *bias);
  // As in PyTorch, a 1-dim input counts as a matrix of one row until the bias is added.
  const bool is_one_row = input.dim() == 1 && weight.dim() == 2;
  OPYARD_CHECK(
      broadcasts_to(bias->sizes(), sizes) || (is_one_row && broadcasts_to(bias->sizes(), {1, sizes[0]})),
      "'bias' has shape {}, which does not broadcast to the result's shape, {}", bias->sizes(), sizes);
  return sizes;
}

ProductPlan plan_matmul(const Tensor& self, const Tensor& other) {
  ProductPlan plan(matmul_shape(self, other), self);
  check_numbers("self", self, "other", other);
  return plan;
}

ProductPlan plan_linear(const Tensor& input, const Tensor& weight, OptionalTensor bias) {
  ProductPlan plan(linear_shape(input, weight, bias), input);
  plan.beta = bias ? 1 : 0;
  plan.transposes_right = true;
  check_numbers("input", input, "weight", weight);
  return plan;
}

}  // namespace opyard::kernels
