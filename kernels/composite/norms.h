#pragma once

#include "kernels/plans/norms.h"

namespace opyard::kernels::composite {

Tensor layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight, OptionalTensor bias,
                  double eps, bool cudnn_enable);
Tensor rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                std::optional<double> eps);
Tensor group_norm(const Tensor& input, std::int64_t num_groups, OptionalTensor weight, OptionalTensor bias,
                  double eps, bool cudnn_enabled);
Tensor batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                  OptionalTensor running_mean, OptionalTensor running_var, bool training, double momentum,
                  double eps, bool cudnn_enabled);
Normalized native_batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                             OptionalTensor running_mean, OptionalTensor running_var, bool training,
                             double momentum, double eps);

}  // namespace opyard::kernels::composite
