#pragma once

#include <functional>
#include <vector>

#include <opyard/opyard.h>

using Tensors = std::vector<opyard::Tensor>;
/// From float64 or complex128 tensors to tensors. It must not write to its inputs.
using Function = std::function<Tensors(const Tensors&)>;

/// Leaves that require a gradient, with the elements of these tensors.
Tensors leaves_like(const Tensors& tensors);

/// The gradients of a seeded, weighted sum of the results in those dtypes, with a history of their own.
Function gradient_of(Function function);

/// Checks `gradient_of(function)` against central differences, along two seeded directions for each input.
void check_gradients(const Function& function, const Tensors& inputs);
