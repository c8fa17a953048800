// The gradients of the orthogonal and spectral decompositions, and of the functions of matrices.

#include <algorithm>

#include <opyard/aten/ops/_linalg_eigh.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/diag_embed.h>
#include <opyard/aten/ops/linalg_eigh.h>
#include <opyard/aten/ops/linalg_matrix_exp.h>
#include <opyard/aten/ops/linalg_pinv.h>
#include <opyard/aten/ops/linalg_qr.h>
#include <opyard/aten/ops/linalg_solve.h>
#include <opyard/aten/ops/linalg_solve_triangular.h>
#include <opyard/aten/ops/linalg_svd.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/ormqr.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/tril.h>
#include <opyard/aten/ops/triu.h>
#include <opyard/aten/ops/zeros_like.h>
#include <opyard/layers/autograd.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/linalg.h"
#include "kernels/derivatives/linalg.h"

namespace opyard::autograd {
namespace {

namespace linalg = kernels::linalg;
using linalg::adjoint_of;
using linalg::as_column;
using linalg::as_row;

Tensor triple_product(const Tensor& left, const Tensor& middle, const Tensor& right) {
  return matmul(matmul(left, middle), right);
}

Tensor skew_part(const Tensor& x) { return x - adjoint_of(x); }

Tensor with_half_diagonal(const Tensor& x) { return x - diag_embed(linalg::diagonal_of(x)) * 0.5; }

/// `1 / (values[j] - values[i])` at row i and column j, and 0 on the diagonal.
Tensor inverse_gaps(const Tensor& values) {
  const Tensor identity = linalg::identity_like(values, values.size(-1), values.size(-1));
  return (1 - identity) / (as_row(values) - as_column(values) + identity);
}

/// `x` without its parts along the orthonormal columns of `basis`.
Tensor outside_of(const Tensor& basis, const Tensor& x) {
  return x - matmul(basis, matmul(adjoint_of(basis), x));
}

/// Those of the reflectors and of their scales, where that of their product Q is `left * adjoint(right)`. It
/// takes Q as `1 - V T adjoint(V)`, where `T = inverse(1 + diag(tau) S) diag(tau)` and S is the strict upper
/// triangle of `adjoint(V) V`.
std::tuple<Tensor, Tensor> reflector_gradients(const Tensor& input, const Tensor& tau, const Tensor& left,
                                               const Tensor& right) {
  const std::int64_t m = input.size(-2);
  const std::int64_t k = tau.size(-1);
  const Tensor identity = linalg::identity_like(input, k, k);
  const Tensor v = tril(narrow(input, -1, 0, k), -1) + linalg::identity_like(input, m, k);
  const Tensor s = triu(matmul(adjoint_of(v), v), 1);
  const Tensor inverse = linalg_solve_triangular(as_column(tau) * s, identity, /*upper=*/true, /*left=*/true,
                                                 /*unitriangular=*/true);
  const Tensor t = inverse * as_row(tau);
  const Tensor left_v = matmul(adjoint_of(left), v);
  const Tensor right_v = matmul(adjoint_of(right), v);
  const Tensor of_t = -matmul(adjoint_of(left_v), right_v);
  const Tensor of_s = -triu(triple_product(adjoint_of(t), of_t, adjoint_of(t)), 1);
  const Tensor of_v = matmul(v, of_s + adjoint_of(of_s)) - matmul(left, matmul(right_v, adjoint_of(t))) -
                      matmul(right, matmul(left_v, t));
  const Tensor of_tau =
      sum(matmul(adjoint_of(inverse), of_t) * linalg::conjugated(identity - matmul(s, t)), {-1});
  return {linalg::padded_to(tril(of_v, -1), m, input.size(-1)), of_tau};
}

Tensor singular_values_gradient(const Tensor& grad, const Tensor& a) {
  const auto [u, s, vh] = linalg_svd(a, /*full_matrices=*/false);
  return matmul(u * as_row(grad), vh);
}

}  // namespace

Tensor qr_gradient(const RecordedCall& call, const Tensor& a, const Tensor& given_q, const Tensor& given_r) {
  const std::int64_t m = a.size(-2);
  const std::int64_t n = a.size(-1);
  const std::int64_t k = std::min(m, n);
  const bool lacks_q = call.arg<std::string_view>("mode") == "r";
  const bool has_q_grad = call.has_grad(0) && !lacks_q;
  if (has_q_grad && given_q.size(-1) > k) {
    throw GradientError(
        "aten::linalg_qr: the last columns of a complete Q are not determined by a tall 'A', so it has no "
        "gradient. Use the mode 'reduced'.");
  }
  const Tensor q = lacks_q ? std::get<0>(linalg_qr(a)) : narrow(given_q, -1, 0, k);
  const Tensor r = narrow(given_r, -2, 0, k);
  const Tensor of_r = narrow(call.grad(1), -2, 0, k);
  const Tensor of_q = has_q_grad ? call.grad(0) : zeros_like(q);
  const Tensor inner = matmul(of_r, adjoint_of(r)) - matmul(adjoint_of(q), of_q);
  const auto over_r = [&](const Tensor& x) {
    return linalg_solve_triangular(adjoint_of(narrow(r, -1, 0, k)), x, /*upper=*/false, /*left=*/false);
  };
  if (m >= n) return over_r(of_q + matmul(q, with_half_diagonal(triu(inner) + adjoint_of(triu(inner)))));
  return matmul(q, of_r - linalg::padded_to(over_r(with_half_diagonal(tril(skew_part(inner)))), m, n));
}

Gradients householder_gradients(const Tensor& grad, const Tensor& input, const Tensor& tau) {
  return reflector_gradients(input, tau, grad, linalg::identity_like(input, input.size(-2), input.size(-1)));
}

Gradients ormqr_gradients(const RecordedCall& call, const Tensor& input, const Tensor& tau,
                          const Tensor& other) {
  const bool left = call.arg<bool>("left");
  const bool is_adjoint = call.arg<bool>("transpose");
  const Tensor of_other = call.needs("input3") ? ormqr(input, tau, call.grad(), left, !is_adjoint) : Tensor();
  if (!call.needs("self") && !call.needs("input2")) return std::tuple(Tensor(), Tensor(), of_other);
  Tensor first = left ? call.grad() : adjoint_of(other);
  Tensor second = left ? other : adjoint_of(call.grad());
  if (is_adjoint) std::swap(first, second);
  const auto [of_input, of_tau] = reflector_gradients(input, tau, first, second);
  return std::tuple(of_input, of_tau, of_other);
}

Tensor svd_gradient(const RecordedCall& call, const Tensor& a, const Tensor& all_u, const Tensor& s,
                    const Tensor& all_vh) {
  const bool has_u_grad = call.has_grad(0);
  const bool has_v_grad = call.has_grad(2);
  if (!call.arg<bool>("compute_uv")) return singular_values_gradient(call.grad(1), a);
  const std::int64_t k = s.size(-1);
  const Tensor u = narrow(all_u, -1, 0, k);
  const Tensor vh = narrow(all_vh, -2, 0, k);
  if (!has_u_grad && !has_v_grad) return matmul(u * as_row(call.grad(1)), vh);

  const Tensor v = adjoint_of(vh);
  const Tensor of_u = narrow(call.grad(0), -1, 0, k);
  const Tensor of_v = adjoint_of(narrow(call.grad(2), -2, 0, k));
  const Tensor u_turn = skew_part(matmul(adjoint_of(u), of_u));
  const Tensor v_turn = skew_part(matmul(vh, of_v));
  // The gaps between the squares, in two factors that do not overflow.
  const Tensor sums = as_row(s) + as_column(s) + linalg::identity_like(s, k, k);
  Tensor inner =
      (u_turn * as_row(s) + as_column(s) * v_turn) / sums * inverse_gaps(s) + diag_embed(call.grad(1));
  if (is_complex(a.dtype()) && has_u_grad && has_v_grad)
    inner = inner + diag_embed(linalg::diagonal_of(u_turn) / (s * 2));
  Tensor gradient = triple_product(u, inner, vh);
  if (has_u_grad && a.size(-2) > k) gradient = gradient + matmul(outside_of(u, of_u) / as_row(s), vh);
  if (has_v_grad && a.size(-1) > k)
    gradient = gradient + matmul(u, adjoint_of(outside_of(v, of_v) / as_row(s)));
  return gradient;
}

Tensor eigh_gradient(const RecordedCall& call, const Tensor& a, const Tensor& values, const Tensor& given) {
  const bool has_vectors = call.arg<bool>("compute_v");
  const Tensor vectors =
      has_vectors ? given : std::get<1>(_linalg_eigh(a, call.arg<std::string_view>("UPLO")));
  const Tensor other = adjoint_of(vectors);
  if (!call.has_grad(1) || !has_vectors) return matmul(vectors * as_row(call.grad(0)), other);
  const Tensor inner = skew_part(matmul(other, call.grad(1))) * (inverse_gaps(values) * 0.5);
  return triple_product(vectors, inner + diag_embed(call.grad(0)), other);
}

Tensor eig_gradient(const RecordedCall& call, const Tensor& values, const Tensor& vectors) {
  Tensor inner = diag_embed(call.grad(0));
  const Tensor other = adjoint_of(vectors);
  if (call.has_grad(1)) {
    const Tensor turn = matmul(other, call.grad(1));
    // Each vector keeps a length of 1.
    const Tensor own = linalg::diagonal_of(turn);
    const Tensor stretch = matmul(other, vectors) * as_row((own + linalg::conjugated(own)) * 0.5);
    inner = inner + (turn - stretch) * linalg::conjugated(inverse_gaps(values));
  }
  return linalg_solve(other, matmul(inner, other));
}

Tensor pinv_gradient(const Tensor& grad, const Tensor& a, const Tensor& inverse) {
  // For a tall matrix, every square product below is of the shorter side.
  if (a.size(-2) < a.size(-1))
    return adjoint_of(pinv_gradient(adjoint_of(grad), adjoint_of(a), adjoint_of(inverse)));
  const Tensor other = adjoint_of(inverse);
  const Tensor along = matmul(inverse, adjoint_of(grad));
  const Tensor across = matmul(adjoint_of(grad) - matmul(a, along), matmul(inverse, other));
  return across + matmul(other, along - matmul(along, matmul(inverse, a)) - matmul(grad, other));
}

Gradients lstsq_gradients(const RecordedCall& call, const Tensor& a, const Tensor& b,
                          const Tensor& solution) {
  const auto driver = call.arg<std::optional<std::string_view>>("driver");
  const auto rcond = call.arg<std::optional<double>>("rcond");
  const kernels::LstsqPlan plan = kernels::plan_lstsq(a, b, rcond, driver);
  const auto as_matrices = [&](const Tensor& x) { return plan.has_vectors ? as_column(x) : x; };
  const Tensor sides = as_matrices(b);
  const Tensor of_solution = as_matrices(call.grad());
  // The same singular values count as zero. LAPACK takes a negative `rcond` for rounding.
  const double cutoff = driver == "gels" ? 0 : plan.rcond < 0 ? linalg::epsilon_of(a.dtype()) : plan.rcond;
  const Tensor inverse = linalg_pinv(a, cutoff);
  Tensor of_a = pinv_gradient(matmul(of_solution, adjoint_of(sides)), a, inverse);
  Tensor of_b = matmul(adjoint_of(inverse), of_solution);
  if (call.has_grad(1) && call.grad(1).numel() > 0) {
    const Tensor x = as_matrices(solution);
    const Tensor errors = (matmul(a, x) - sides) * as_row(call.grad(1) * 2);
    of_a = of_a + matmul(errors, adjoint_of(x));
    of_b = of_b - errors;
  }
  if (call.has_grad(3) && call.grad(3).numel() > 0) {
    // The sum over the batch to which `a` was broadcast must count this once.
    const Tensor more = singular_values_gradient(call.grad(3), a);
    of_a = of_a.numel() > 0 ? of_a + more / (of_a.numel() / a.numel()) : more;
  }
  return std::tuple(of_a, plan.has_vectors ? squeeze(of_b, -1) : of_b);
}

Tensor sqrth_gradient(const Tensor& grad, const Tensor& root) {
  // It solves `root x + x root = grad`, which needs no gap between the eigenvalues.
  const auto [values, vectors] = linalg_eigh(root);
  const Tensor inner = triple_product(adjoint_of(vectors), grad + adjoint_of(grad), vectors);
  return triple_product(vectors, inner / ((as_row(values) + as_column(values)) * 2), adjoint_of(vectors));
}

Tensor polar_factors_gradient(const RecordedCall& call, const Tensor& a, const Tensor& unitary) {
  // The Hermitian factor is `adjoint(unitary) a`. Nothing here needs a gap between the singular values.
  const auto [u, s, vh] = linalg_svd(a, /*full_matrices=*/false);
  const Tensor turned = matmul(call.grad(0) + matmul(a, adjoint_of(call.grad(1))), adjoint_of(vh));
  Tensor left = matmul(u, skew_part(matmul(adjoint_of(u), turned)) / (as_row(s) + as_column(s)));
  if (a.size(-2) > a.size(-1)) left = left + outside_of(u, turned) / as_row(s);
  return matmul(left, vh) + matmul(unitary, call.grad(1));
}

Tensor matrix_exp_gradient(const Tensor& grad, const Tensor& a) {
  if (a.numel() == 0) return {};
  // The derivative along `grad` is a corner of the exponential of a block matrix. A large `grad` would call
  // for more squarings, which lose digits.
  const Tensor scale = clamp(amax(abs(detach(grad)), {-2, -1}, /*keepdim=*/true), Scalar(1));
  const Tensor other = adjoint_of(a);
  const Tensor blocks = cat({cat({other, grad / scale}, -1), cat({zeros_like(other), other}, -1)}, -2);
  const std::int64_t n = a.size(-1);
  return narrow(narrow(linalg_matrix_exp(blocks), -2, 0, n), -1, n, n) * scale;
}

}  // namespace opyard::autograd
