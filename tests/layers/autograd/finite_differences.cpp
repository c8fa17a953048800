#include "layers/autograd/finite_differences.h"

#include <cmath>

#include "harness/catch.h"
#include "kernels/samples.h"

using namespace opyard;

namespace {

Tensor in_parts(const Tensor& tensor) { return is_complex(tensor.dtype()) ? view_as_real(tensor) : tensor; }

/// The weights pass through a square, so that the gradient that each formula is given has a history too.
Tensor weighted_sum(const Tensors& results, Device device) {
  Tensor total = zeros({}, {.dtype = ScalarType::Float64, .device = device});
  unsigned seed = 100;
  for (const Tensor& whole : results) {
    const Tensor result = in_parts(whole);
    if (result.dtype() != ScalarType::Float64) continue;
    const Tensor terms =
        result * uniform_tensor(shape_of(result), ScalarType::Float64, 0.5, 1.5, ++seed).to(device);
    total = total + (terms + terms * terms / 8).sum();
  }
  return total;
}

}  // namespace

Tensors leaves_like(const Tensors& tensors) {
  Tensors leaves;
  for (const Tensor& tensor : tensors) leaves.push_back(tensor.detach().clone().requires_grad_());
  return leaves;
}

Function gradient_of(Function function) {
  return [function = std::move(function)](const Tensors& given) {
    const Tensors inputs = given[0].requires_grad() ? given : leaves_like(given);
    const Tensor total = weighted_sum(function(inputs), inputs[0].device());
    Tensors gradients = total.requires_grad()
                            ? grad({total}, inputs, {}, {.create_graph = true, .allow_unused = true})
                            : Tensors();
    gradients.resize(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!gradients[i].defined()) gradients[i] = zeros_like(inputs[i]);
    }
    return gradients;
  };
}

void check_gradients(const Function& function, const Tensors& inputs) {
  // An ordinary pass, which takes other kernels than one that is recorded.
  const Tensors leaves = leaves_like(inputs);
  if (const Tensor total = weighted_sum(function(leaves), Device()); total.requires_grad()) total.backward();

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    // The gradient of a complex number is that of its real part, plus i times that of its imaginary part.
    const Tensor found = in_parts(leaves[i].grad().defined() ? leaves[i].grad() : zeros_like(inputs[i]));
    REQUIRE(shape_of(found) == shape_of(in_parts(inputs[i])));
    // A wrong element changes the slope along a random direction, unless by chance another makes up for it.
    for (const unsigned seed : {1U, 2U}) {
      const Tensor signs = uniform_tensor(shape_of(found), ScalarType::Float64, -1, 1, seed + 2 * i);
      const Tensor direction = (signs + sign(signs)) / 2;
      const auto slope = (found * direction).sum().item<double>();
      double expected = 0;
      const auto agrees = [&](double step) {
        const auto total_at = [&](double offset) {
          Tensors moved = inputs;
          moved[i] = inputs[i].clone();
          in_parts(moved[i]).add_(direction, offset);
          return weighted_sum(function(moved), Device()).item<double>();
        };
        const double above = total_at(step);
        expected = (above - total_at(-step)) / (2 * step);
        const double rounding = 1e-15 * std::abs(above) / step;
        return std::abs(slope - expected) <= 1e-5 * (1 + std::abs(expected)) + rounding;
      };
      // The first step may cross a kink.
      if (agrees(1e-6) || agrees(3e-8)) continue;
      FAIL_CHECK("along input " << i << " the slope is " << slope << ", not " << expected);
      break;
    }
  }
}
