#pragma once

// The rules of the norms. Weights, biases and running statistics share one dtype: that of the input, or
// float32 beside a half one. The statistics that a norm returns have that dtype too.

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include <opyard/kernel/dims.h>
#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// The normalised input, its means, and the reciprocals of its standard deviations.
using Normalized = std::tuple<Tensor, Tensor, Tensor>;

/// Those of the input, the weight and the bias. One that is not wanted has the shape
/// [0].
using NormGradients = std::tuple<Tensor, Tensor, Tensor>;

/// A backward call whose arguments agree. The first three shapes have one rank, and broadcast.
struct NormBackward {
  Dims sizes;                                      ///< A shape for the input.
  Dims statistics;                                 ///< One for the means and the deviations.
  Dims parameters;                                 ///< One for the weight and the bias.
  Dims weight_sizes;                               ///< The shape of their gradients.
  ScalarType weight_dtype;                         ///< The dtype of their gradients.
  MemoryFormat format = MemoryFormat::Contiguous;  ///< Of the gradient of the input.
};

/// The channels of an input of shape [batch, channels, ...].
std::int64_t checked_channels(const Tensor& input);

/// Returns `eps`, or its default.
double checked_rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                        std::optional<double> eps);

/// `sizes` is [rows, columns].
NormBackward checked_layer_norm_backward(const Tensor& grad_out, const Tensor& input,
                                         IntList normalized_shape, const Tensor& mean, const Tensor& rstd,
                                         OptionalTensor weight, OptionalTensor bias,
                                         const std::vector<bool>& output_mask);
/// `sizes` is [samples, channels, positions].
NormBackward checked_batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                         OptionalTensor running_mean, OptionalTensor running_var,
                                         OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                         const std::vector<bool>& output_mask);
/// `sizes` is [samples, groups, channels of a group, positions].
NormBackward checked_group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                         const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                         std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                         const std::vector<bool>& output_mask);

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
