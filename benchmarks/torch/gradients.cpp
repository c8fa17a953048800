#include <cmath>

#include <ATen/ATen.h>
#include <torch/csrc/autograd/custom_function.h>

namespace ops = at;
using NoGrad = at::NoGradGuard;

namespace {

void clear_grad(const at::Tensor& tensor) { tensor.mutable_grad().reset(); }

/// The loop and the formula of examples/training/squareplus.cpp.
struct Squareplus : torch::autograd::Function<Squareplus> {
  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& x) {
    const at::Tensor dense = x.contiguous();
    at::Tensor y = at::empty_like(dense);
    const float* from = dense.data_ptr<float>();
    auto* to = y.data_ptr<float>();
    for (std::int64_t i = 0, count = y.numel(); i < count; ++i)
      to[i] = (from[i] + std::sqrt((from[i] * from[i]) + 4)) / 2;
    context->save_for_backward({y});
    return y;
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 const torch::autograd::variable_list& grads) {
    const at::Tensor y = context->get_saved_variables()[0];
    const at::Tensor square = y * y;
    return {grads[0] * square / (square + 1)};
  }
};

at::Tensor squareplus(const at::Tensor& x) { return Squareplus::apply(x); }

}  // namespace

#include "benchmarks/gradients.h"
