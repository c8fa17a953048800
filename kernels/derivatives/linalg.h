#pragma once

// The gradients of linear algebra, for real and complex matrices. Each is made of operators that have
// gradients themselves. Those of a Hermitian argument are Hermitian, as in PyTorch.

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

// Factors and solvers

Tensor lu_factor_gradient(const Tensor& grad, const Tensor& factors, const Tensor& pivots);
Tensor lu_unpack_gradient(const RecordedCall& call);
/// Those of `LU` and `B`.
Gradients lu_solve_gradients(const RecordedCall& call, const Tensor& factors, const Tensor& pivots,
                             const Tensor& solution);
/// Those of `A` and `B`.
Gradients solve_gradients(const RecordedCall& call, const Tensor& solution, const Tensor& factors,
                          const Tensor& pivots);
Gradients triangular_solve_gradients(const RecordedCall& call, const Tensor& a, const Tensor& solution);
Tensor inverse_gradient(const Tensor& grad, const Tensor& inverse);
Tensor det_gradient(const RecordedCall& call, const Tensor& factors, const Tensor& pivots);
Tensor slogdet_gradient(const RecordedCall& call, const Tensor& sign, const Tensor& factors,
                        const Tensor& pivots);
Tensor cholesky_gradient(const Tensor& grad, const Tensor& factor, bool upper);
Tensor cholesky_inverse_gradient(const Tensor& grad, const Tensor& factor, const Tensor& inverse, bool upper);

// Orthogonal and spectral decompositions

Tensor qr_gradient(const RecordedCall& call, const Tensor& a, const Tensor& given_q, const Tensor& given_r);
Gradients householder_gradients(const Tensor& grad, const Tensor& input, const Tensor& tau);
Gradients ormqr_gradients(const RecordedCall& call, const Tensor& input, const Tensor& tau,
                          const Tensor& other);
Tensor svd_gradient(const RecordedCall& call, const Tensor& a, const Tensor& all_u, const Tensor& s,
                    const Tensor& all_vh);
Tensor eigh_gradient(const RecordedCall& call, const Tensor& a, const Tensor& values, const Tensor& given);
Tensor eig_gradient(const RecordedCall& call, const Tensor& values, const Tensor& vectors);
Tensor pinv_gradient(const Tensor& grad, const Tensor& a, const Tensor& inverse);
Gradients lstsq_gradients(const RecordedCall& call, const Tensor& a, const Tensor& b, const Tensor& solution);
Tensor sqrth_gradient(const Tensor& grad, const Tensor& root);
Tensor polar_factors_gradient(const RecordedCall& call, const Tensor& a, const Tensor& unitary);
Tensor matrix_exp_gradient(const Tensor& grad, const Tensor& a);

}  // namespace opyard::autograd
