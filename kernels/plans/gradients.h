#pragma once

// What the rules of all backward operators share. They throw ArgumentError.

#include <string_view>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// Refuses the gradient of a result unless it has the shape of that.
void check_gradient_shape(std::string_view name, const Tensor& gradient, IntList sizes);

/// Likewise, and unless it is floating point.
void check_gradient(std::string_view name, const Tensor& gradient, IntList sizes);

/// It says which gradients are wanted, of an input, a weight and a bias.
void check_output_mask(const std::vector<bool>& output_mask);

}  // namespace opyard::kernels
