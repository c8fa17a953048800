#pragma once

// For the operators that change what a tensor is, or that ask about its history.

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::autograd {

/// Makes `tensor` what `view` is, which a call has just made of it, with the gradient function of that.
/// Throws GradientError, and changes nothing, if it requires a gradient but is a leaf, or if that call was
/// not recorded.
OPYARD_API void become_view(const Tensor& tensor, const Tensor& view);

/// Which result of its recorded call the tensor is. It is 0 if there is no such call.
OPYARD_API std::int64_t output_number(const Tensor& tensor);

}  // namespace opyard::autograd
