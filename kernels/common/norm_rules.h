#pragma once

// The rules of the norms. Weights, biases and running statistics share one dtype: that of the input, or
// float32 beside a half one. The statistics that a norm returns have that dtype too.

#include <cstdint>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// The normalised input, its means, and the reciprocals of its standard deviations.
using Normalized = std::tuple<Tensor, Tensor, Tensor>;

namespace meta {

/// The result is contiguous.
Normalized layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                      OptionalTensor bias, double eps);

// The results of these are channels-last if the input is, and otherwise contiguous.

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

}  // namespace meta
}  // namespace opyard::kernels
