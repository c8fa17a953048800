#pragma once

// The plans of the operators that run on LAPACK. As in PyTorch, most of their matrices are column-major.

#include <cstdint>
#include <optional>
#include <string_view>

#include <opyard/kernel/tensor_spec.h>

#include "kernels/plans/functors.h"
#include "kernels/plans/linear_algebra.h"

namespace opyard::kernels {
namespace linalg {

inline constexpr DtypeSet lapack_dtypes = ScalarType::Float32 | ScalarType::Float64 | dtypes::complex;

/// The distance from 1 to the next number.
double epsilon_of(ScalarType dtype);

/// `batch`, and then `last`.
Dims shape_of(IntList batch, IntList last);
/// Column-major matrices with the dtype and device of `model`.
TensorSpec column_major(const Tensor& model, IntList batch, std::int64_t rows, std::int64_t columns);

/// Refuses a tensor of fewer than two dimensions, or of a dtype that is not `supported`.
void check_matrices(std::string_view name, const Tensor& tensor, DtypeSet supported = lapack_dtypes);
void check_square(std::string_view name, const Tensor& tensor, DtypeSet supported = lapack_dtypes);

/// The batch of `a x = b`, or unless `left` of `x a = b`, for square `a`. Refuses what does not fit.
Dims system_batch(std::string_view a_name, const Tensor& a, std::string_view b_name, const Tensor& b,
                  bool left);

/// NumPy's rule: whether `b` is one vector, or one for each matrix of `a`.
bool holds_vectors(const Tensor& a, const Tensor& b);

}  // namespace linalg

// Factors and solvers

struct LuPlan {
  bool check_errors;
  TensorSpec results[3];
};
LuPlan plan_lu_factor(const Tensor& a, bool pivot, bool check_errors);

struct LuUnpackPlan {
  bool unpack_data;
  bool unpack_pivots;
  TensorSpec results[3];
};
LuUnpackPlan plan_lu_unpack(const Tensor& factors, const Tensor& pivots, bool unpack_data,
                            bool unpack_pivots);

struct LuSolvePlan {
  bool left;
  bool adjoint;
  TensorSpec result;
};
LuSolvePlan plan_lu_solve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool left,
                          bool adjoint);

struct CholeskyPlan {
  bool upper;
  bool check_errors;
  TensorSpec results[2];
};
CholeskyPlan plan_cholesky(const Tensor& self, bool upper, bool check_errors);

struct CholeskyInversePlan {
  bool upper;
  TensorSpec result;
};
CholeskyInversePlan plan_cholesky_inverse(const Tensor& self, bool upper);

struct TriangularSolvePlan {
  bool upper;
  bool left;
  bool unitriangular;
  TensorSpec result;
};
TriangularSolvePlan plan_solve_triangular(const Tensor& self, const Tensor& b, bool upper, bool left,
                                          bool unitriangular);

struct LdlPlan {
  bool hermitian;
  bool check_errors;
  TensorSpec results[3];
};
LdlPlan plan_ldl_factor(const Tensor& self, bool hermitian, bool check_errors);

struct LdlSolvePlan {
  bool hermitian;
  TensorSpec result;
};
LdlSolvePlan plan_ldl_solve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool hermitian);

// Orthogonal and spectral decompositions

struct GeqrfPlan {
  TensorSpec results[2];
};
GeqrfPlan plan_geqrf(const Tensor& self);

struct HouseholderPlan {
  TensorSpec result;
};
HouseholderPlan plan_householder_product(const Tensor& input, const Tensor& tau);

struct OrmqrPlan {
  bool left;
  bool transpose;
  TensorSpec result;
};
OrmqrPlan plan_ormqr(const Tensor& self, const Tensor& tau, const Tensor& other, bool left, bool transpose);

struct SvdPlan {
  bool full_matrices;
  bool compute_uv;
  TensorSpec results[3];
};
SvdPlan plan_svd(const Tensor& a, bool full_matrices, bool compute_uv,
                 std::optional<std::string_view> driver);

struct EighPlan {
  bool upper;
  bool compute_v;
  TensorSpec results[2];
};
EighPlan plan_eigh(const Tensor& a, std::string_view triangle, bool compute_v);

struct EigPlan {
  TensorSpec results[2];
};
EigPlan plan_eig(const Tensor& self);

struct EigenvaluesPlan {
  TensorSpec result;
};
EigenvaluesPlan plan_eigenvalues(const Tensor& self);

enum class LstsqDriver : std::uint8_t { Gels, Gelsy, Gelsd, Gelss };

/// A result that the driver does not give has the shape `[0]`.
struct LstsqPlan {
  LstsqDriver driver;
  double rcond;
  bool has_vectors;    ///< `b` and the solution lack their last dimension.
  bool has_residuals;  ///< Provided that each matrix has full rank.
  Dims batch;
  TensorSpec solution;
  TensorSpec residuals;
  TensorSpec rank;
  TensorSpec singular_values;
};
LstsqPlan plan_lstsq(const Tensor& self, const Tensor& b, std::optional<double> rcond,
                     std::optional<std::string_view> driver);

struct MatrixExpPlan {
  TensorSpec result;
};
MatrixExpPlan plan_matrix_exp(const Tensor& self);

}  // namespace opyard::kernels
