#pragma once

// The gradients of reductions. An absent or empty `dims` names them all. A `model` is only measured, and may
// be on Meta.

#include <optional>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::autograd {

/// A result of a reduction of `model`, ready to broadcast against it.
Tensor kept(const Tensor& reduced, const Tensor& model, OptionalIntList dims, bool keepdim);
/// That, repeated to its shape.
Tensor spread(const Tensor& reduced, const Tensor& model, OptionalIntList dims, bool keepdim);
Tensor mean_gradient(const Tensor& grad, const Tensor& model, OptionalIntList dims, bool keepdim);
Tensor var_gradient(const Tensor& grad, const Tensor& self, OptionalIntList dims,
                    std::optional<Scalar> correction, bool keepdim);
/// For amax and amin. The elements that tie share it evenly.
Tensor extreme_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dims,
                        bool keepdim);
Tensor prod_gradient(const Tensor& grad, const Tensor& self, std::optional<std::int64_t> dim, bool keepdim);

}  // namespace opyard::autograd
