#include "kernels/plans/linalg.h"

#include <algorithm>
#include <limits>

#include <opyard/kernel/broadcast.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace linalg {

double epsilon_of(ScalarType dtype) { return real_dtype(dtype) == ScalarType::Float64 ? 0x1p-52 : 0x1p-23; }

Dims shape_of(IntList batch, IntList last) {
  Dims sizes(batch);
  for (const std::int64_t size : last) sizes.push_back(size);
  return sizes;
}

TensorSpec column_major(const Tensor& model, IntList batch, std::int64_t rows, std::int64_t columns) {
  TensorSpec spec(shape_of(batch, {rows, columns}), model.dtype(), model.device());
  check_size(spec.sizes, spec.dtype);
  const std::int64_t first = std::ssize(batch);
  Dims order(IntList{first, first + 1});
  for (std::int64_t dim = first; dim-- > 0;) order.push_back(dim);
  spec.set_order(order);
  return spec;
}

void check_matrices(std::string_view name, const Tensor& tensor, DtypeSet supported) {
  check_dtype(name, tensor.dtype(), supported);
  OPYARD_CHECK(tensor.dim() >= 2, "'{}' must be a matrix or a batch of them, but has shape {}", name,
               tensor.sizes());
}

void check_square(std::string_view name, const Tensor& tensor, DtypeSet supported) {
  check_matrices(name, tensor, supported);
  OPYARD_CHECK(tensor.size(-2) == tensor.size(-1), "'{}' must hold square matrices, but has shape {}", name,
               tensor.sizes());
}

Dims system_batch(std::string_view a_name, const Tensor& a, std::string_view b_name, const Tensor& b,
                  bool left) {
  check_square(a_name, a);
  check_same_dtype(a_name, a, b_name, b);
  check_matrices(b_name, b);
  OPYARD_CHECK(b.size(left ? -2 : -1) == a.size(-1),
               "'{}' has shape {}, so '{}' needs {} {}, but has shape {}", a_name, a.sizes(), b_name,
               a.size(-1), left ? "rows" : "columns", b.sizes());
  Dims batch(batch_of(a));
  OPYARD_CHECK(
      broadcast_with(batch, batch_of(b)),
      "'{}' has shape {} and '{}' has shape {}, but the dimensions before the last two must broadcast",
      a_name, a.sizes(), b_name, b.sizes());
  return batch;
}

bool holds_vectors(const Tensor& a, const Tensor& b) { return b.dim() == 1 || b.sizes() == rows_of(a); }

}  // namespace linalg

using linalg::check_matrices;
using linalg::check_square;
using linalg::column_major;
using linalg::system_batch;

namespace {

constexpr double lapack_index_limit = std::numeric_limits<std::int32_t>::max();

/// LAPACK counts the elements of a matrix and of its workspace in 32 bits. Its blocked routines want up to
/// 128 more rows and columns, and those that divide and conquer want `squares` times the shorter side
/// squared.
void check_lapack_size(std::string_view name, std::int64_t rows, std::int64_t columns, int squares = 0) {
  const auto shorter = static_cast<double>(std::min(rows, columns));
  const auto longer = static_cast<double>(std::max(rows, columns));
  const double elements = longer * shorter + (128 + squares * shorter) * shorter;
  OPYARD_CHECK(shorter == 0 || elements < lapack_index_limit,
               "a matrix of {} by {} for '{}' is too large for LAPACK, which counts in 32 bits", rows,
               columns, name);
}

/// The same shape as `tensor`, which LAPACK must be able to take.
TensorSpec lapack_result(std::string_view name, const Tensor& tensor, IntList batch, int squares = 0) {
  check_lapack_size(name, tensor.size(-2), tensor.size(-1), squares);
  return column_major(tensor, batch, tensor.size(-2), tensor.size(-1));
}

std::int64_t shorter_side(const Tensor& tensor) { return std::min(tensor.size(-2), tensor.size(-1)); }

/// A number for each element of the diagonal of each matrix.
TensorSpec per_diagonal(const Tensor& tensor, ScalarType dtype) {
  return {linalg::shape_of(batch_of(tensor), {shorter_side(tensor)}), dtype, tensor.device()};
}

TensorSpec info_result(const Tensor& tensor) {
  return {batch_of(tensor), ScalarType::Int32, tensor.device()};
}

/// For a result that was not asked for.
TensorSpec absent_result(const Tensor& model, ScalarType dtype) {
  return {Dims(1, 0), dtype, model.device()};
}

void check_pivots(std::string_view name, const Tensor& pivots, const Tensor& factors,
                  DtypeSet supported = ScalarType::Int32) {
  check_dtype(name, pivots.dtype(), supported);
  check_shape(name, pivots, per_diagonal(factors, pivots.dtype()).sizes);
}

void check_reflectors(std::string_view name, const Tensor& vectors, std::string_view tau_name,
                      const Tensor& tau) {
  check_matrices(name, vectors);
  check_same_dtype(name, vectors, tau_name, tau);
  OPYARD_CHECK(tau.dim() == vectors.dim() - 1 && rows_of(tau) == batch_of(vectors) &&
                   tau.size(-1) <= shorter_side(vectors),
               "'{}' has shape {}, so '{}' needs at most {} numbers for each matrix, but has shape {}", name,
               vectors.sizes(), tau_name, shorter_side(vectors), tau.sizes());
}

LstsqDriver lstsq_driver_named(std::string_view name) {
  constexpr std::string_view names[] = {"gels", "gelsy", "gelsd", "gelss"};
  const auto* const found = std::ranges::find(names, name);
  OPYARD_CHECK(found != std::end(names), "'driver' must be gels, gelsy, gelsd or gelss, but it is '{}'",
               name);
  return static_cast<LstsqDriver>(found - names);
}

}  // namespace

LuPlan plan_lu_factor(const Tensor& a, bool pivot, bool check_errors) {
  check_matrices("A", a);
  OPYARD_CHECK(pivot, "'pivot' must be true: LAPACK has no LU without pivoting");
  return {check_errors,
          {lapack_result("A", a, batch_of(a)), per_diagonal(a, ScalarType::Int32), info_result(a)}};
}

LuUnpackPlan plan_lu_unpack(const Tensor& factors, const Tensor& pivots, bool unpack_data,
                            bool unpack_pivots) {
  check_matrices("LU_data", factors);
  if (unpack_pivots) check_pivots("LU_pivots", pivots, factors);
  const auto matrices = [&](bool is_wanted, std::int64_t rows, std::int64_t columns) {
    if (!is_wanted) return absent_result(factors, factors.dtype());
    return TensorSpec(linalg::shape_of(batch_of(factors), {rows, columns}), factors.dtype(),
                      factors.device());
  };
  const std::int64_t m = factors.size(-2);
  const std::int64_t k = shorter_side(factors);
  return {unpack_data,
          unpack_pivots,
          {matrices(unpack_pivots, m, m), matrices(unpack_data, m, k),
           matrices(unpack_data, k, factors.size(-1))}};
}

LuSolvePlan plan_lu_solve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool left,
                          bool adjoint) {
  const Dims batch = system_batch("LU", factors, "B", b, left);
  check_pivots("pivots", pivots, factors);
  check_lapack_size("LU", factors.size(-2), factors.size(-1));
  LuSolvePlan plan{left, adjoint, lapack_result("B", b, batch)};
  if (!left) plan.result.strides.resize(0);  // It is solved as its transpose.
  return plan;
}

CholeskyPlan plan_cholesky(const Tensor& self, bool upper, bool check_errors) {
  check_square("self", self);
  return {upper, check_errors, {lapack_result("self", self, batch_of(self)), info_result(self)}};
}

CholeskyInversePlan plan_cholesky_inverse(const Tensor& self, bool upper) {
  check_square("self", self);
  return {upper, lapack_result("self", self, batch_of(self))};
}

TriangularSolvePlan plan_solve_triangular(const Tensor& self, const Tensor& b, bool upper, bool left,
                                          bool unitriangular) {
  const Dims batch = system_batch("self", self, "B", b, left);
  check_lapack_size("self", self.size(-2), self.size(-1));
  return {upper, left, unitriangular, lapack_result("B", b, batch)};
}

LdlPlan plan_ldl_factor(const Tensor& self, bool hermitian, bool check_errors) {
  check_square("self", self);
  return {hermitian,
          check_errors,
          {lapack_result("self", self, batch_of(self)), per_diagonal(self, ScalarType::Int32),
           info_result(self)}};
}

LdlSolvePlan plan_ldl_solve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool hermitian) {
  const Dims batch = system_batch("LD", factors, "B", b, /*left=*/true);
  check_pivots("pivots", pivots, factors, ScalarType::Int32 | ScalarType::Int64);
  check_lapack_size("LD", factors.size(-2), factors.size(-1));
  return {hermitian, lapack_result("B", b, batch)};
}

GeqrfPlan plan_geqrf(const Tensor& self) {
  check_matrices("self", self);
  return {{lapack_result("self", self, batch_of(self)), per_diagonal(self, self.dtype())}};
}

HouseholderPlan plan_householder_product(const Tensor& input, const Tensor& tau) {
  check_reflectors("input", input, "tau", tau);
  OPYARD_CHECK(input.size(-2) >= input.size(-1),
               "'input' must have at least as many rows as columns, but has shape {}", input.sizes());
  return {lapack_result("input", input, batch_of(input))};
}

OrmqrPlan plan_ormqr(const Tensor& self, const Tensor& tau, const Tensor& other, bool left, bool transpose) {
  check_reflectors("self", self, "input2", tau);
  check_same_dtype("self", self, "input3", other);
  OPYARD_CHECK(other.dim() == self.dim() && batch_of(other) == batch_of(self) &&
                   other.size(left ? -2 : -1) == self.size(-2),
               "'self' has shape {}, so 'input3' needs the same batch and {} {}, but has shape {}",
               self.sizes(), self.size(-2), left ? "rows" : "columns", other.sizes());
  check_lapack_size("self", self.size(-2), self.size(-1));
  return {left, transpose, lapack_result("input3", other, batch_of(other))};
}

SvdPlan plan_svd(const Tensor& a, bool full_matrices, bool compute_uv,
                 std::optional<std::string_view> driver) {
  check_matrices("A", a);
  OPYARD_CHECK(!driver, "'driver' names one of cuSOLVER's, so it must be None, but it is '{}'", *driver);
  const std::int64_t m = a.size(-2);
  const std::int64_t n = a.size(-1);
  check_lapack_size("A", m, n, compute_uv ? 6 : 0);
  const TensorSpec values = per_diagonal(a, real_dtype(a.dtype()));
  if (!compute_uv) return {false, false, {absent_result(a, a.dtype()), values, absent_result(a, a.dtype())}};
  if (full_matrices) check_lapack_size("full_matrices", std::max(m, n), std::max(m, n));
  const std::int64_t k = std::min(m, n);
  return {full_matrices,
          true,
          {column_major(a, batch_of(a), m, full_matrices ? m : k), values,
           column_major(a, batch_of(a), full_matrices ? n : k, n)}};
}

EighPlan plan_eigh(const Tensor& a, std::string_view triangle, bool compute_v) {
  check_square("A", a);
  const bool upper = triangle == "U" || triangle == "u";
  OPYARD_CHECK(upper || triangle == "L" || triangle == "l", "'UPLO' must be L or U, but it is '{}'",
               triangle);
  const TensorSpec vectors = lapack_result("A", a, batch_of(a), compute_v ? 1 : 0);
  return {upper,
          compute_v,
          {per_diagonal(a, real_dtype(a.dtype())), compute_v ? vectors : absent_result(a, a.dtype())}};
}

EigPlan plan_eig(const Tensor& self) {
  check_square("self", self);
  const ScalarType dtype =
      real_dtype(self.dtype()) == ScalarType::Float64 ? ScalarType::Complex128 : ScalarType::Complex64;
  EigPlan plan{{per_diagonal(self, dtype), lapack_result("self", self, batch_of(self))}};
  plan.results[1].dtype = dtype;
  return plan;
}

EigenvaluesPlan plan_eigenvalues(const Tensor& self) { return {plan_eig(self).results[0]}; }

LstsqPlan plan_lstsq(const Tensor& self, const Tensor& b, std::optional<double> rcond,
                     std::optional<std::string_view> driver) {
  check_matrices("self", self);
  check_same_dtype("self", self, "b", b);
  const std::int64_t m = self.size(-2);
  const std::int64_t n = self.size(-1);
  LstsqPlan plan;
  plan.driver = lstsq_driver_named(driver.value_or("gelsy"));
  plan.rcond = rcond.value_or(linalg::epsilon_of(self.dtype()) * static_cast<double>(std::max(m, n)));
  plan.has_vectors = b.dim() == self.dim() - 1;
  plan.has_residuals = m > n && plan.driver != LstsqDriver::Gelsy;
  plan.batch.assign(batch_of(self));
  OPYARD_CHECK((plan.has_vectors || b.dim() == self.dim()) && b.size(self.dim() - 2) == m &&
                   broadcast_with(plan.batch, b.sizes().first(self.dim() - 2)),
               "'self' has shape {}, so 'b' must hold vectors or matrices of {} rows, in a batch of as many "
               "dimensions that broadcasts, but has shape {}",
               self.sizes(), m, b.sizes());
  const std::int64_t columns = plan.has_vectors ? 1 : b.size(-1);
  check_lapack_size("self", m, n, 2);
  check_lapack_size("b", std::max(m, n), columns, 1);
  const ScalarType real = real_dtype(self.dtype());
  plan.solution = plan.has_vectors ? TensorSpec(linalg::shape_of(plan.batch, {n}), b.dtype(), b.device())
                                   : column_major(b, plan.batch, n, columns);
  plan.residuals = plan.has_residuals ? TensorSpec(linalg::shape_of(plan.batch, {columns}), real, b.device())
                                      : absent_result(self, real);
  plan.rank = plan.driver == LstsqDriver::Gels ? absent_result(self, ScalarType::Int64)
                                               : TensorSpec(batch_of(self), ScalarType::Int64, self.device());
  plan.singular_values =
      plan.driver >= LstsqDriver::Gelsd ? per_diagonal(self, real) : absent_result(self, real);
  return plan;
}

MatrixExpPlan plan_matrix_exp(const Tensor& self) {
  check_square("self", self, dtypes::floating | dtypes::complex);
  check_lapack_size("self", self.size(-2), self.size(-1));
  return {{self.sizes(), self.dtype(), self.device()}};
}

}  // namespace opyard::kernels
