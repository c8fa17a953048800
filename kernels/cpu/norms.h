#pragma once

#include "kernels/plans/norms.h"

namespace opyard::kernels::cpu {

Normalized layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                      OptionalTensor bias, double eps);
Tensor rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                std::optional<double> eps);

Normalized group_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias, std::int64_t samples,
                      std::int64_t channels, std::int64_t positions, std::int64_t groups, double eps);
Normalized batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                      const Tensor& running_mean, const Tensor& running_var, bool training, double momentum,
                      double eps);
Normalized batch_norm_no_stats(const Tensor& input, OptionalTensor weight, OptionalTensor bias, bool training,
                               double momentum, double eps);
Normalized batch_norm_no_training(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                                  const Tensor& running_mean, const Tensor& running_var, double momentum,
                                  double eps);

}  // namespace opyard::kernels::cpu
