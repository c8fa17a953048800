#pragma once

// The gradients of the input, the weight and the bias of a norm. The statistics that it returns pass theirs
// back too, which the gradient of a gradient needs.

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

Gradients layer_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               OptionalTensor bias, const Tensor& mean, const Tensor& rstd);
Gradients group_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               const Tensor& mean, const Tensor& rstd);
/// In training `mean` and `spread` are the call's results, and otherwise its running mean and variance.
Gradients batch_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               const Tensor& mean, const Tensor& spread, bool training);

}  // namespace opyard::autograd
