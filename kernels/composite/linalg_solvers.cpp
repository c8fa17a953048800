// Inverses, determinants and solvers, from the factors that a backend gives.

#include <limits>

#include <aten/kernels/linalg_solvers.h>
#include <opyard/aten/ops/_linalg_check_errors.h>
#include <opyard/aten/ops/_linalg_det.h>
#include <opyard/aten/ops/_linalg_slogdet.h>
#include <opyard/aten/ops/_linalg_solve_ex.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/linalg_cholesky_ex.h>
#include <opyard/aten/ops/linalg_inv.h>
#include <opyard/aten/ops/linalg_inv_ex.h>
#include <opyard/aten/ops/linalg_ldl_factor_ex.h>
#include <opyard/aten/ops/linalg_lu_factor_ex.h>
#include <opyard/aten/ops/linalg_lu_solve.h>
#include <opyard/aten/ops/linalg_slogdet.h>
#include <opyard/aten/ops/linalg_solve.h>
#include <opyard/aten/ops/linalg_solve_triangular.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/lu_unpack.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/prod.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/sgn.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/where.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/linalg.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {

void meta::check_linalg_errors(const Tensor& info, std::string_view /*api_name*/, bool /*is_matrix*/) {
  check_dtype("info", info.dtype(), ScalarType::Int32);
}

namespace composite {
namespace {

using TwoTensors = std::tuple<Tensor, Tensor>;
using ThreeTensors = std::tuple<Tensor, Tensor, Tensor>;
using FourTensors = std::tuple<Tensor, Tensor, Tensor, Tensor>;

ThreeTensors factors_for_determinant(const Tensor& a) {
  linalg::check_square("A", a);
  return opyard::linalg_lu_factor_ex(linalg::factors_transpose(a) ? linalg::transposed(a) : a);
}

/// Refuses a singular matrix, under the name of `task`.
ThreeTensors checked_lu_factors(const Tensor& a, bool check_errors, std::string_view task) {
  ThreeTensors factors = opyard::linalg_lu_factor_ex(a);
  if (check_errors) opyard::_linalg_check_errors(std::get<2>(factors), task, a.dim() == 2);
  return factors;
}

}  // namespace

TwoTensors lu_factor(const Tensor& a, bool pivot) {
  const auto [factors, pivots, info] = opyard::linalg_lu_factor_ex(a, pivot, /*check_errors=*/true);
  return {factors, pivots};
}

ThreeTensors lu(const Tensor& a, bool pivot) {
  const auto [factors, pivots, info] = opyard::linalg_lu_factor_ex(a, pivot);
  return opyard::lu_unpack(factors, pivots);
}

Tensor lu_solve(const Tensor& self, const Tensor& factors, const Tensor& pivots) {
  return opyard::linalg_lu_solve(factors, pivots, self);
}

FourTensors solve_with_factors(const Tensor& a, const Tensor& b, bool left, bool check_errors) {
  linalg::check_square("A", a);
  const bool has_vectors = linalg::holds_vectors(a, b);
  OPYARD_CHECK(left || !has_vectors,
               "'B' of shape {} holds vectors, which needs 'left'. Give it rows instead.", b.sizes());
  const Tensor sides = has_vectors ? linalg::as_column(b) : b;
  linalg::system_batch("A", a, "B", sides, left);
  const auto [factors, pivots, info] = checked_lu_factors(a, check_errors, "linalg.solve");
  const Tensor solution = opyard::linalg_lu_solve(factors, pivots, sides, left);
  return {has_vectors ? opyard::squeeze(solution, -1) : solution, factors, pivots, info};
}

TwoTensors solve_with_info(const Tensor& a, const Tensor& b, bool left, bool check_errors) {
  const auto [solution, factors, pivots, info] = opyard::_linalg_solve_ex(a, b, left, check_errors);
  return {solution, info};
}

Tensor solve(const Tensor& a, const Tensor& b, bool left) {
  return std::get<0>(opyard::_linalg_solve_ex(a, b, left, /*check_errors=*/true));
}

TwoTensors inverse_with_info(const Tensor& a, bool check_errors) {
  linalg::check_square("A", a);
  const auto [factors, pivots, info] = checked_lu_factors(a, check_errors, "linalg.inv");
  // The identity is symmetric, and its transpose is column-major.
  const Tensor identity = linalg::transposed(linalg::identity_like(a, a.size(-1), a.size(-1)));
  return {opyard::linalg_lu_solve(factors, pivots, identity), info};
}

Tensor inverse(const Tensor& a) { return std::get<0>(opyard::linalg_inv_ex(a, /*check_errors=*/true)); }

ThreeTensors det_with_factors(const Tensor& a) {
  const auto [factors, pivots, info] = factors_for_determinant(a);
  return {opyard::prod(linalg::signed_diagonal(factors, pivots), -1), factors, pivots};
}

Tensor det(const Tensor& a) { return std::get<0>(opyard::_linalg_det(a)); }

FourTensors slogdet_with_factors(const Tensor& a) {
  const auto [factors, pivots, info] = factors_for_determinant(a);
  const Tensor elements = linalg::signed_diagonal(factors, pivots);
  return {opyard::prod(opyard::sgn(elements), -1), opyard::sum(opyard::log(opyard::abs(elements)), {-1}),
          factors, pivots};
}

TwoTensors slogdet(const Tensor& a) {
  const auto [sign, logarithm, factors, pivots] = opyard::_linalg_slogdet(a);
  return {sign, logarithm};
}

Tensor logdet(const Tensor& self) {
  const auto [sign, logarithm] = opyard::linalg_slogdet(self);
  if (is_complex(self.dtype())) return opyard::log(sign) + logarithm;
  return opyard::where(sign < 0, std::numeric_limits<double>::quiet_NaN(), logarithm);
}

Tensor cholesky(const Tensor& self, bool upper) {
  return std::get<0>(opyard::linalg_cholesky_ex(self, upper, /*check_errors=*/true));
}

Tensor cholesky_solve(const Tensor& self, const Tensor& factor, bool upper) {
  linalg::system_batch("input2", factor, "self", self, /*left=*/true);
  const Tensor other = linalg::adjoint_of(factor);
  const Tensor halfway = opyard::linalg_solve_triangular(upper ? other : factor, self, /*upper=*/false);
  return opyard::linalg_solve_triangular(upper ? factor : other, halfway, /*upper=*/true);
}

TwoTensors triangular_solve(const Tensor& self, const Tensor& a, bool upper, bool transpose,
                            bool unitriangular) {
  const Dims batch = linalg::system_batch("A", a, "self", self, /*left=*/true);
  const Tensor other = linalg::transposed(a);
  const Tensor copy = opyard::clone(opyard::expand(other, linalg::shape_of(batch, {a.size(-1), a.size(-1)})),
                                    MemoryFormat::Contiguous);
  return {opyard::linalg_solve_triangular(transpose ? other : a, self, upper != transpose, /*left=*/true,
                                          unitriangular),
          linalg::transposed(copy)};
}

TwoTensors ldl_factor(const Tensor& self, bool hermitian) {
  const auto [factors, pivots, info] = opyard::linalg_ldl_factor_ex(self, hermitian, /*check_errors=*/true);
  return {factors, pivots};
}

Tensor tensorinv(const Tensor& self, std::int64_t ind) {
  OPYARD_CHECK(ind > 0 && ind <= self.dim(),
               "'ind' must be from 1 to {}, the dimensions of 'self', but it is {}", self.dim(), ind);
  const IntList before = self.sizes().first(ind);
  const IntList after = self.sizes().last(self.dim() - ind);
  const std::int64_t n = count_of(before);
  OPYARD_CHECK(n == count_of(after),
               "'ind' splits the shape of 'self' into {} and {}, whose products must be equal", before,
               after);
  return opyard::reshape(opyard::linalg_inv(opyard::reshape(self, {n, n})), linalg::shape_of(after, before));
}

Tensor tensorsolve(const Tensor& self, const Tensor& other, std::optional<IntList> dims) {
  Tensor moved = self;
  if (dims && self.dim() > 0) {
    const std::bitset<max_dims> is_moved = checked_dims("dims", *dims, self.dim());
    Dims order;
    for (std::int64_t dim = 0; dim < self.dim(); ++dim) {
      if (!is_moved[dim]) order.push_back(dim);
    }
    moved = opyard::permute(self, linalg::shape_of(order, *dims));
  }
  const std::int64_t n = other.numel();
  OPYARD_CHECK(
      other.dim() <= moved.dim() && count_of(moved.sizes().first(other.dim())) == n &&
          count_of(moved.sizes().last(moved.dim() - other.dim())) == n,
      "'other' has shape {}, so 'self' needs that shape and then sizes whose product is {}, but has {}",
      other.sizes(), n, moved.sizes());
  return opyard::reshape(opyard::linalg_solve(opyard::reshape(moved, {n, n}), opyard::reshape(other, {n})),
                         moved.sizes().last(moved.dim() - other.dim()));
}

}  // namespace composite
}  // namespace opyard::kernels
