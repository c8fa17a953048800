// The gradients of the LU and Cholesky factors, and of what is solved with them.

#include <algorithm>

#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/diag_embed.h>
#include <opyard/aten/ops/linalg_lu_solve.h>
#include <opyard/aten/ops/linalg_solve_triangular.h>
#include <opyard/aten/ops/lu_unpack.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/prod.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/tril.h>
#include <opyard/aten/ops/triu.h>
#include <opyard/aten/ops/where.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/linalg.h"
#include "kernels/derivatives/linalg.h"

namespace opyard::autograd {
namespace {

namespace linalg = kernels::linalg;
using linalg::adjoint_of;

/// That of the matrix of a system, from that of its right-hand sides.
Tensor coefficient_gradient(const Tensor& of_sides, const Tensor& solution, bool left) {
  return left ? matmul(-of_sides, adjoint_of(solution)) : matmul(adjoint_of(solution), -of_sides);
}

/// `scales` times the adjoint of the inverse of the matrices whose determinant was taken.
Tensor scaled_inverse_adjoint(const Tensor& scales, const Tensor& factors, const Tensor& pivots,
                              bool is_transposed) {
  const std::int64_t n = factors.size(-1);
  const Tensor sides = linalg::as_column(linalg::as_column(scales)) * linalg::identity_like(factors, n, n);
  return linalg_lu_solve(factors, pivots, linalg::transposed(sides), /*left=*/true,
                         /*adjoint=*/!is_transposed);
}

/// Adds what comes through the factors, which the call gives as that result.
Tensor with_factor_gradient(const Tensor& gradient, const RecordedCall& call, std::size_t result,
                            const Tensor& factors, const Tensor& pivots, bool is_transposed) {
  if (!call.has_grad(result)) return gradient;
  const Tensor more = lu_factor_gradient(call.grad(result), factors, pivots);
  return gradient + (is_transposed ? linalg::transposed(more) : more);
}

}  // namespace

Tensor lu_factor_gradient(const Tensor& grad, const Tensor& factors, const Tensor& pivots) {
  const auto [permutation, lower, upper] = lu_unpack(factors, pivots);
  const std::int64_t m = factors.size(-2);
  const std::int64_t n = factors.size(-1);
  const std::int64_t k = std::min(m, n);
  const Tensor of_lower = tril(narrow(grad, -1, 0, k), -1);
  const Tensor of_upper = triu(narrow(grad, -2, 0, k));
  const Tensor inner = matmul(adjoint_of(lower), of_lower) - matmul(of_upper, adjoint_of(upper));
  const auto over_lower = [square = adjoint_of(narrow(lower, -2, 0, k))](const Tensor& x) {
    return linalg_solve_triangular(square, x, /*upper=*/true, /*left=*/true, /*unitriangular=*/true);
  };
  const auto over_upper = [square = adjoint_of(narrow(upper, -1, 0, k))](const Tensor& x) {
    return linalg_solve_triangular(square, x, /*upper=*/false, /*left=*/false);
  };
  return matmul(permutation, m <= n
                                 ? over_lower(of_upper + linalg::padded_to(over_upper(tril(inner, -1)), m, n))
                                 : over_upper(of_lower - linalg::padded_to(over_lower(triu(inner)), m, n)));
}

Tensor lu_unpack_gradient(const RecordedCall& call) {
  call.has_grad(0);  // The permutation is a constant.
  const Tensor of_lower = call.grad(1);
  const Tensor of_upper = call.grad(2);
  if (!call.arg<bool>("unpack_data")) return {};
  const Tensor factors = call.meta("LU_data");
  return linalg::padded_to(tril(of_lower, -1), factors.size(-2), factors.size(-1)) +
         linalg::padded_to(triu(of_upper), factors.size(-2), factors.size(-1));
}

Gradients lu_solve_gradients(const RecordedCall& call, const Tensor& factors, const Tensor& pivots,
                             const Tensor& solution) {
  const bool left = call.arg<bool>("left");
  const bool is_adjoint = call.arg<bool>("adjoint");
  const Tensor of_sides = linalg_lu_solve(factors, pivots, call.grad(), left, !is_adjoint);
  if (!call.needs("LU")) return std::tuple(Tensor(), of_sides);
  const Tensor of_matrix = coefficient_gradient(of_sides, solution, left);
  const auto [permutation, lower, upper] = lu_unpack(factors, pivots);
  const Tensor of_product =
      matmul(linalg::transposed(permutation), is_adjoint ? adjoint_of(of_matrix) : of_matrix);
  return std::tuple(
      tril(matmul(of_product, adjoint_of(upper)), -1) + triu(matmul(adjoint_of(lower), of_product)),
      of_sides);
}

Gradients solve_gradients(const RecordedCall& call, const Tensor& solution, const Tensor& factors,
                          const Tensor& pivots) {
  const bool left = call.arg<bool>("left");
  const bool has_vectors = linalg::holds_vectors(factors, call.meta("B"));
  const auto as_matrices = [&](const Tensor& x) { return has_vectors ? linalg::as_column(x) : x; };
  const Tensor of_sides = linalg_lu_solve(factors, pivots, as_matrices(call.grad()), left, /*adjoint=*/true);
  Tensor of_matrix = call.needs("A") ? coefficient_gradient(of_sides, as_matrices(solution), left) : Tensor();
  if (call.has_grad(1) && of_matrix.defined() && of_matrix.numel() == 0) {
    of_matrix = lu_factor_gradient(call.grad(1), factors, pivots);
  } else if (call.has_grad(1) && of_matrix.defined()) {
    // The sum over the batch to which `A` was broadcast must count this once.
    const std::int64_t copies = of_matrix.numel() / factors.numel();
    of_matrix = of_matrix + lu_factor_gradient(call.grad(1), factors, pivots) / copies;
  }
  return std::tuple(of_matrix, has_vectors ? squeeze(of_sides, -1) : of_sides);
}

Gradients triangular_solve_gradients(const RecordedCall& call, const Tensor& a, const Tensor& solution) {
  const bool upper = call.arg<bool>("upper");
  const bool left = call.arg<bool>("left");
  const bool is_unit = call.arg<bool>("unitriangular");
  const Tensor of_sides = linalg_solve_triangular(adjoint_of(a), call.grad(), !upper, left, is_unit);
  if (!call.needs("self")) return std::tuple(Tensor(), of_sides);
  const Tensor full = coefficient_gradient(of_sides, solution, left);
  return std::tuple(upper ? triu(full, is_unit ? 1 : 0) : tril(full, is_unit ? -1 : 0), of_sides);
}

Tensor inverse_gradient(const Tensor& grad, const Tensor& inverse) {
  const Tensor other = adjoint_of(inverse);
  return -matmul(other, matmul(grad, other));
}

Tensor det_gradient(const RecordedCall& call, const Tensor& factors, const Tensor& pivots) {
  const bool is_transposed = linalg::factors_transpose(call.meta("A"));
  Tensor regular = factors;
  if (factors.numel() > 0) {
    // A singular matrix has cofactors too. They are those of a regular one within rounding of it.
    const double least = kernels::real_dtype(factors.dtype()) == ScalarType::Float64 ? 1e-150 : 1e-18;
    const Tensor scale = linalg::as_column(amax(abs(detach(factors)), {-2, -1}));
    const Tensor nudge = clamp(scale * linalg::epsilon_of(factors.dtype()), Scalar(least));
    regular = factors + diag_embed(where(linalg::diagonal_of(factors) == 0, nudge, 0));
  }
  const Tensor determinant = prod(linalg::signed_diagonal(regular, pivots), -1);
  const Tensor gradient =
      scaled_inverse_adjoint(call.grad() * linalg::conjugated(determinant), regular, pivots, is_transposed);
  return with_factor_gradient(gradient, call, 1, factors, pivots, is_transposed);
}

Tensor slogdet_gradient(const RecordedCall& call, const Tensor& sign, const Tensor& factors,
                        const Tensor& pivots) {
  const bool is_transposed = linalg::factors_transpose(call.meta("A"));
  Tensor scales = call.grad(1);
  if (call.has_grad(0) && is_complex(sign.dtype())) {
    const Tensor turn = call.grad(0) * linalg::conjugated(sign);
    scales = scales + (turn - linalg::conjugated(turn)) * 0.5;
  }
  return with_factor_gradient(scaled_inverse_adjoint(scales, factors, pivots, is_transposed), call, 2,
                              factors, pivots, is_transposed);
}

Tensor cholesky_gradient(const Tensor& grad, const Tensor& factor, bool upper) {
  const Tensor lower = upper ? adjoint_of(factor) : factor;
  const Tensor higher = upper ? factor : adjoint_of(factor);
  const Tensor half = tril(matmul(higher, upper ? adjoint_of(grad) : grad)) * 0.5;
  // The diagonal of the factor stays real.
  const Tensor inner =
      half + adjoint_of(half) - diag_embed(linalg::diagonal_of(half + adjoint_of(half))) * 0.5;
  return linalg_solve_triangular(lower, linalg_solve_triangular(higher, inner, /*upper=*/true),
                                 /*upper=*/false,
                                 /*left=*/false);
}

Tensor cholesky_inverse_gradient(const Tensor& grad, const Tensor& factor, const Tensor& inverse,
                                 bool upper) {
  const Tensor of_product = inverse_gradient(grad + adjoint_of(grad), inverse);
  return upper ? triu(matmul(triu(factor), of_product)) : tril(matmul(of_product, tril(factor)));
}

}  // namespace opyard::autograd
