#pragma once

// The gradients of statistics and of vector norms. An absent or empty `dims` names them all.

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::autograd {

Tensor logsumexp_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dims,
                          bool keepdim);
Tensor nansum_gradient(const Tensor& grad, const Tensor& self, OptionalIntList dims, bool keepdim);
/// The elements that tie share it evenly.
Tensor nanmedian_gradient(const Tensor& grad, const Tensor& self, const Tensor& result);
/// Where the norm has no slope, at an element or a result of 0, it is 0.
Tensor vector_norm_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, double ord,
                            OptionalIntList dims, bool keepdim);
Tensor renorm_gradient(const Tensor& grad, const Tensor& self, Scalar p, std::int64_t dim, Scalar maxnorm);

}  // namespace opyard::autograd
