#pragma once

// The plans of the norms. Weights, biases and running statistics share one dtype: that of the input, or
// float32 beside a half one. The statistics that a norm returns have that dtype too.
//
// These operators have no out= forms, so their fills count on the strides that the plans describe.

#include <cstdint>
#include <optional>
#include <vector>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

// The three results are the normalised input, its means, and the reciprocals of its standard deviations.

/// The first result is contiguous.
struct LayerNormPlan {
  double eps;
  TensorSpec results[3];
};

// In the others it is channels-last if the input is, and otherwise contiguous.

struct RmsNormPlan {
  std::int64_t length;  ///< Of a row that is normalised.
  double eps;
  TensorSpec result;
};

struct GroupNormPlan {
  std::int64_t samples;
  std::int64_t channels;
  std::int64_t groups;
  double eps;
  TensorSpec results[3];
};

/// The statistics are empty unless `training`.
struct BatchNormPlan {
  bool training;
  double momentum;
  double eps;
  TensorSpec results[3];
};

/// The gradient of any of them. The first three shapes have one rank, and broadcast.
struct NormBackwardPlan {
  Dims sizes;                                      ///< A shape for the input.
  Dims statistics;                                 ///< One for the means and the deviations.
  Dims parameters;                                 ///< One for the weight and the bias.
  Dims weight_sizes;                               ///< The shape of their gradients.
  MemoryFormat format = MemoryFormat::Contiguous;  ///< Of the gradient of the input.
  bool train = true;  ///< Whether the statistics are those of the input, and so move with it.
  double eps = 0;     ///< For running statistics.
  bool is_wanted[3] = {};
  /// The gradients of the input, the weight and the bias. One that is not wanted has the shape [0].
  TensorSpec results[3];
};

/// The channels of an input of shape [batch, channels, ...].
std::int64_t checked_channels(const Tensor& input);

LayerNormPlan plan_layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                              OptionalTensor bias, double eps);
RmsNormPlan plan_rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                          std::optional<double> eps);
GroupNormPlan plan_group_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                              std::int64_t samples, std::int64_t channels, std::int64_t positions,
                              std::int64_t groups, double eps);
BatchNormPlan plan_batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                              OptionalTensor running_mean, OptionalTensor running_var, bool training,
                              double momentum, double eps);

/// `sizes` is [rows, columns].
NormBackwardPlan plan_layer_norm_backward(const Tensor& grad_out, const Tensor& input,
                                          IntList normalized_shape, const Tensor& mean, const Tensor& rstd,
                                          OptionalTensor weight, OptionalTensor bias,
                                          const std::vector<bool>& output_mask);
/// `sizes` is [samples, channels, positions].
NormBackwardPlan plan_batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                          OptionalTensor running_mean, OptionalTensor running_var,
                                          OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                          double eps, const std::vector<bool>& output_mask);
/// `sizes` is [samples, groups, channels of a group, positions].
NormBackwardPlan plan_group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                          const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                          std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                          const std::vector<bool>& output_mask);

}  // namespace opyard::kernels
