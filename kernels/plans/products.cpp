#include "kernels/plans/products.h"

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/element.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

constexpr DtypeSet factor_dtypes = dtypes::numeric | dtypes::complex;

void check_factor_dtypes(std::string_view left_name, const Tensor& left, std::string_view right_name,
                         const Tensor& right) {
  check_dtype(left_name, left.dtype(), factor_dtypes | ScalarType::Bool);
  check_same_dtype(left_name, left, right_name, right);
  // PyTorch refuses bool only once there is something to multiply.
  OPYARD_CHECK(left.dtype() != ScalarType::Bool || left.numel() == 0 || right.numel() == 0,
               "'{}' and '{}' must hold numbers, but they are bool", left_name, right_name);
}

void check_matrix_and_vector(std::string_view name, const Tensor& matrix, const Tensor& vec) {
  check_matrix(name, matrix);
  check_vector("vec", vec);
  OPYARD_CHECK(matrix.size(1) == vec.size(0), "'{}' has shape {}, so 'vec' needs {} elements, but it has {}",
               name, matrix.sizes(), matrix.size(1), vec.size(0));
  check_factor_dtypes(name, matrix, "vec", vec);
}

ProductPlan plan_added_product(const Tensor& self, IntList sizes, std::string_view name, const Tensor& left,
                               Scalar beta, Scalar alpha) {
  check_same_dtype("self", self, name, left);
  check_addend(self, sizes);
  OPYARD_CHECK(is_complex(self.dtype()) || !(alpha.is_complex() || beta.is_complex()),
               "'alpha' or 'beta' is complex, but the tensors are {}", self.dtype());
  if (left.numel() > 0 && count_of(sizes) > 0) {
    check_fits("beta", beta, computed_dtype(self.dtype()));
    check_fits("alpha", alpha, computed_dtype(self.dtype()));
  }
  ProductPlan plan(sizes, left);
  plan.alpha = alpha;
  plan.beta = beta;
  plan.result.overwrites = Overwrites::FirstInput;
  return plan;
}

}  // namespace

void check_vector(std::string_view name, const Tensor& tensor) {
  OPYARD_CHECK(tensor.dim() == 1, "'{}' must be a vector, but has shape {}", name, tensor.sizes());
}

void check_matrix(std::string_view name, const Tensor& tensor) {
  OPYARD_CHECK(tensor.dim() == 2, "'{}' must be a matrix, but has shape {}", name, tensor.sizes());
}

void check_addend(const Tensor& self, IntList sizes) {
  OPYARD_CHECK(broadcasts_to(self.sizes(), sizes),
               "'self' has shape {}, which does not broadcast to the product's shape, {}", self.sizes(),
               sizes);
}

void check_batch_factors(const Tensor& batch1, const Tensor& batch2) {
  OPYARD_CHECK(batch1.dim() == 3 && batch2.dim() == 3 && batch1.size(0) == batch2.size(0) &&
                   batch1.size(2) == batch2.size(1),
               "'batch1' and 'batch2' must have the shapes [B, M, K] and [B, K, N], but have {} and {}",
               batch1.sizes(), batch2.sizes());
  check_factor_dtypes("batch1", batch1, "batch2", batch2);
}

ProductPlan plan_dot(std::string_view name, const Tensor& self, const Tensor& other) {
  check_vector("self", self);
  check_vector(name, other);
  OPYARD_CHECK(self.size(0) == other.size(0), "'self' has {} elements and '{}' has {}, but they need as many",
               self.size(0), name, other.size(0));
  check_factor_dtypes("self", self, name, other);
  return {IntList(), self};
}

ProductPlan plan_vdot(const Tensor& self, const Tensor& other) {
  ProductPlan plan = plan_dot("other", self, other);
  plan.conjugates_left = true;
  return plan;
}

ProductPlan plan_mv(const Tensor& self, const Tensor& vec) {
  check_matrix_and_vector("self", self, vec);
  return {self.sizes().first(1), self};
}

ProductPlan plan_addmv(const Tensor& self, const Tensor& mat, const Tensor& vec, Scalar beta, Scalar alpha) {
  check_matrix_and_vector("mat", mat, vec);
  return plan_added_product(self, mat.sizes().first(1), "mat", mat, beta, alpha);
}

ProductPlan plan_baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, Scalar beta,
                         Scalar alpha) {
  check_batch_factors(batch1, batch2);
  return plan_added_product(self, {batch1.size(0), batch1.size(1), batch2.size(2)}, "batch1", batch1, beta,
                            alpha);
}

CrossPlan plan_cross(const Tensor& self, const Tensor& other, std::int64_t dim) {
  check_dtype("self", self.dtype(), factor_dtypes);
  check_same_dtype("self", self, "other", other);
  OPYARD_CHECK(self.dim() == other.dim() && self.dim() > 0,
               "'self' has shape {} and 'other' has shape {}, but they need as many dimensions, and some",
               self.sizes(), other.sizes());
  const std::size_t index = checked_dim("dim", dim, self.dim());
  OPYARD_CHECK(self.size(dim) == 3 && other.size(dim) == 3,
               "'self' has shape {} and 'other' has shape {}, but dimension {} must have the size 3 in both",
               self.sizes(), other.sizes(), dim);
  return {{broadcast_shape("self", self, "other", other), self.dtype(), self.device()}, index};
}

GroupedProductPlan plan_grouped_mm(const Tensor& self, const Tensor& mat2, OptionalTensor offs,
                                   OptionalTensor bias, std::optional<ScalarType> out_dtype) {
  const auto check = [&](bool holds, std::string_view need) {
    OPYARD_CHECK(holds, "'self' has shape {} and 'mat2' has shape {}, but {}", self.sizes(), mat2.sizes(),
                 need);
  };
  check((self.dim() == 2 || self.dim() == 3) && (mat2.dim() == 2 || mat2.dim() == 3),
        "each must have 2 or 3 dimensions");
  check(self.size(-1) == mat2.size(-2), "'mat2' needs a row for each column of 'self'");
  check_same_dtype("self", self, "mat2", mat2);
  OPYARD_CHECK(!bias, "'bias' must be None. Add it to the result.");
  OPYARD_CHECK(out_dtype.value_or(self.dtype()) == self.dtype(),
               "'out_dtype' is {}, but must be that of the factors, {}", *out_dtype, self.dtype());
  const bool is_cut = self.dim() == 2 || mat2.dim() == 2;
  check(is_cut == static_cast<bool>(offs),
        is_cut ? "a 2-dim factor needs 'offs'" : "then 'offs' must be None");
  if (offs) {
    check_dtype("offs", offs->dtype(), ScalarType::Int32);
    check_vector("offs", *offs);
  }
  const std::int64_t groups = offs ? offs->size(0) : self.size(0);
  for (const Tensor* factor : {&self, &mat2}) {
    OPYARD_CHECK(factor->dim() == 2 || factor->size(0) == groups,
                 "there are {} groups, but '{}' holds {} matrices", groups, factor == &self ? "self" : "mat2",
                 factor->size(0));
  }
  const std::int64_t sizes[] = {groups, self.size(-2), mat2.size(-1)};
  return {{IntList(sizes).last(self.dim() == mat2.dim() ? 3 : 2), self.dtype(), self.device()}};
}

}  // namespace opyard::kernels
