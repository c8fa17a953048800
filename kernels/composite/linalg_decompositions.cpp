// QR, and what follows from singular values and eigenvalues.

#include <algorithm>

#include <aten/kernels/linalg_decompositions.h>
#include <opyard/aten/ops/_linalg_eigh.h>
#include <opyard/aten/ops/_linalg_eigvals.h>
#include <opyard/aten/ops/_linalg_svd.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/full.h>
#include <opyard/aten/ops/geqrf.h>
#include <opyard/aten/ops/linalg_eig.h>
#include <opyard/aten/ops/linalg_eigh.h>
#include <opyard/aten/ops/linalg_eigvalsh.h>
#include <opyard/aten/ops/linalg_householder_product.h>
#include <opyard/aten/ops/linalg_matrix_rank.h>
#include <opyard/aten/ops/linalg_pinv.h>
#include <opyard/aten/ops/linalg_svd.h>
#include <opyard/aten/ops/linalg_svdvals.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/maximum.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/new_empty.h>
#include <opyard/aten/ops/new_zeros.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/tril.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/linalg.h"

namespace opyard::kernels {

std::tuple<Tensor, Tensor, Tensor, Tensor> meta::least_squares(const Tensor& self, const Tensor& b,
                                                               std::optional<double> rcond,
                                                               std::optional<std::string_view> driver) {
  const LstsqPlan plan = plan_lstsq(self, b, rcond, driver);
  OPYARD_CHECK(
      !plan.has_residuals || plan.driver == LstsqDriver::Gels,
      "the shape of the residuals depends on the rank of 'self', but a tensor on meta has no elements");
  return {plan.solution.allocate(), plan.residuals.allocate(), plan.rank.allocate(),
          plan.singular_values.allocate()};
}

namespace composite {
namespace {

/// A 0-dim tensor beside `model`, which holds a tolerance exactly. It is undefined for none.
Tensor tolerance_tensor(const Tensor& model, std::optional<double> number) {
  if (!number) return {};
  return opyard::full({}, *number, {.dtype = ScalarType::Float64, .device = model.device()});
}

void check_ranked(const Tensor& self, OptionalTensor atol, OptionalTensor rtol, bool hermitian) {
  (hermitian ? linalg::check_square : linalg::check_matrices)("self", self, linalg::lapack_dtypes);
  Dims batch(batch_of(self));
  const auto check = [&](std::string_view name, const Tensor& tolerance) {
    check_dtype(name, tolerance.dtype(), dtypes::numeric);
    OPYARD_CHECK(broadcast_with(batch, tolerance.sizes()),
                 "'{}' has shape {}, which does not broadcast with {}", name, tolerance.sizes(), batch);
  };
  if (atol) check("atol", *atol);
  if (rtol) check("rtol", *rtol);
}

/// Which of these singular values of `self` count as more than zero.
Tensor exceeds_tolerance(const Tensor& self, const Tensor& values, OptionalTensor atol, OptionalTensor rtol) {
  const Tensor largest = values.size(-1) == 0 ? opyard::sum(values, {-1}, /*keepdim=*/true)
                                              : opyard::amax(values, {-1}, /*keepdim=*/true);
  const double rounding =
      linalg::epsilon_of(self.dtype()) * static_cast<double>(std::max(self.size(-2), self.size(-1)));
  const Tensor relative = rtol ? linalg::as_column(*rtol) * largest : largest * rounding;
  if (!atol) return values > opyard::clamp(relative, Scalar(0));
  const Tensor absolute = linalg::as_column(*atol);
  // A positive `atol` replaces the default `rtol`.
  return values > opyard::maximum(absolute, rtol ? relative : opyard::where(absolute > 0, 0, relative));
}

/// `left * diag(scales) * right`.
Tensor recomposed(const Tensor& left, const Tensor& scales, const Tensor& right) {
  return opyard::matmul(left * linalg::as_row(scales), right);
}

/// Without the asymmetry that rounding leaves.
Tensor hermitian_part(const Tensor& matrices) {
  return opyard::contiguous((matrices + linalg::adjoint_of(matrices)) * 0.5);
}

}  // namespace

std::tuple<Tensor, Tensor> qr(const Tensor& a, std::string_view mode) {
  linalg::check_matrices("A", a);
  OPYARD_CHECK(mode == "reduced" || mode == "complete" || mode == "r",
               "'mode' must be reduced, complete or r, but it is '{}'", mode);
  const std::int64_t m = a.size(-2);
  const std::int64_t k = std::min(m, a.size(-1));
  const std::int64_t inner = mode == "complete" ? m : k;
  const auto [packed, tau] = opyard::geqrf(a);
  const Tensor r = linalg::transposed(opyard::tril(linalg::transposed(opyard::narrow(packed, -2, 0, inner))));
  if (mode == "r") return {opyard::new_empty(a, {0}), r};
  const Tensor vectors = linalg::padded_to(opyard::narrow(packed, -1, 0, k), m, inner);
  return {opyard::linalg_householder_product(vectors, tau), r};
}

Tensor orgqr(const Tensor& self, const Tensor& tau) { return opyard::linalg_householder_product(self, tau); }

std::tuple<Tensor, Tensor, Tensor> linalg_svd(const Tensor& a, bool full_matrices,
                                              std::optional<std::string_view> driver) {
  return opyard::_linalg_svd(a, full_matrices, /*compute_uv=*/true, driver);
}

Tensor svdvals(const Tensor& a, std::optional<std::string_view> driver) {
  return std::get<1>(opyard::_linalg_svd(a, /*full_matrices=*/false, /*compute_uv=*/false, driver));
}

std::tuple<Tensor, Tensor, Tensor> svd(const Tensor& self, bool some, bool compute_uv) {
  linalg::check_matrices("self", self);
  if (compute_uv) {
    const auto [u, s, vh] = opyard::linalg_svd(self, !some);
    return {u, s, linalg::adjoint_of(vh)};
  }
  const auto squares = [&](std::int64_t n) {
    return opyard::new_zeros(self, linalg::shape_of(batch_of(self), {n, n}));
  };
  return {squares(self.size(-2)), opyard::linalg_svdvals(self), linalg::transposed(squares(self.size(-1)))};
}

std::tuple<Tensor, Tensor> eigh(const Tensor& self, std::string_view triangle) {
  return opyard::_linalg_eigh(self, triangle);
}

Tensor eigvalsh(const Tensor& self, std::string_view triangle) {
  return std::get<0>(opyard::_linalg_eigh(self, triangle, /*compute_v=*/false));
}

Tensor eigenvalues_with_vectors(const Tensor& self) { return std::get<0>(opyard::linalg_eig(self)); }

Tensor eigvals(const Tensor& self) { return opyard::_linalg_eigvals(self); }

Tensor pinv(const Tensor& self, OptionalTensor atol, OptionalTensor rtol, bool hermitian) {
  check_ranked(self, atol, rtol, hermitian);
  const auto inverted = [&](const Tensor& values) {
    return opyard::where(exceeds_tolerance(self, opyard::abs(values), atol, rtol), opyard::reciprocal(values),
                         0);
  };
  if (hermitian) {
    const auto [values, vectors] = opyard::linalg_eigh(self);
    return recomposed(vectors, inverted(values), linalg::adjoint_of(vectors));
  }
  const auto [u, s, vh] = opyard::linalg_svd(self, /*full_matrices=*/false);
  return recomposed(linalg::adjoint_of(vh), inverted(s), linalg::adjoint_of(u));
}

Tensor pinv_within(const Tensor& self, std::optional<double> atol, std::optional<double> rtol,
                   bool hermitian) {
  return opyard::linalg_pinv(self, OptionalTensor(tolerance_tensor(self, atol)),
                             OptionalTensor(tolerance_tensor(self, rtol)), hermitian);
}

Tensor pinv_below_tensor(const Tensor& self, const Tensor& rcond, bool hermitian) {
  return opyard::linalg_pinv(self, OptionalTensor(), OptionalTensor(rcond), hermitian);
}

Tensor pinv_below(const Tensor& self, double rcond, bool hermitian) {
  return pinv_within(self, std::nullopt, rcond, hermitian);
}

Tensor pinverse(const Tensor& self, double rcond) { return pinv_below(self, rcond, /*hermitian=*/false); }

Tensor matrix_rank(const Tensor& input, OptionalTensor atol, OptionalTensor rtol, bool hermitian) {
  check_ranked(input, atol, rtol, hermitian);
  const Tensor constant = opyard::detach(input);
  const Tensor values =
      hermitian ? opyard::abs(opyard::linalg_eigvalsh(constant)) : opyard::linalg_svdvals(constant);
  return opyard::contiguous(opyard::sum(exceeds_tolerance(input, values, atol, rtol), {-1}));
}

Tensor matrix_rank_within(const Tensor& self, std::optional<double> atol, std::optional<double> rtol,
                          bool hermitian) {
  return opyard::linalg_matrix_rank(self, OptionalTensor(tolerance_tensor(self, atol)),
                                    OptionalTensor(tolerance_tensor(self, rtol)), hermitian);
}

Tensor matrix_rank_above(const Tensor& self, double tol, bool hermitian) {
  return matrix_rank_within(self, tol, 0.0, hermitian);
}

Tensor matrix_rank_above_tensor(const Tensor& input, const Tensor& tol, bool hermitian) {
  return opyard::linalg_matrix_rank(input, OptionalTensor(tol), OptionalTensor(tolerance_tensor(input, 0.0)),
                                    hermitian);
}

Tensor matrix_sqrth(const Tensor& self) {
  linalg::check_square("self", self);
  const auto [values, vectors] = opyard::linalg_eigh(self);
  return hermitian_part(
      recomposed(vectors, opyard::sqrt(opyard::clamp(values, Scalar(0))), linalg::adjoint_of(vectors)));
}

std::tuple<Tensor, Tensor> polar_factors(const Tensor& a) {
  linalg::check_matrices("A", a);
  OPYARD_CHECK(a.size(-2) >= a.size(-1), "'A' must have at least as many rows as columns, but has shape {}",
               a.sizes());
  const auto [u, s, vh] = opyard::linalg_svd(a, /*full_matrices=*/false);
  return {opyard::matmul(u, vh), hermitian_part(recomposed(linalg::adjoint_of(vh), s, vh))};
}

}  // namespace composite
}  // namespace opyard::kernels
