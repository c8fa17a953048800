#pragma once

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight, OptionalTensor bias,
                  double eps, bool cudnn_enable);
Tensor batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                  OptionalTensor running_mean, OptionalTensor running_var, bool training, double momentum,
                  double eps, bool cudnn_enabled);

}  // namespace opyard::kernels::composite
