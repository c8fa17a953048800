#include "kernels/composite/norms.h"

#include <cmath>
#include <tuple>

#include <opyard/aten/ops/_native_batch_norm_legit.h>
#include <opyard/aten/ops/_native_batch_norm_legit_no_training.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/native_group_norm.h>
#include <opyard/aten/ops/native_layer_norm.h>
#include <opyard/aten/ops/rsqrt.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// Chooses an operator whose schema declares just the writes that it makes, so that every layer sees them.
Normalized normalize_batch(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                           OptionalTensor running_mean, OptionalTensor running_var, bool training,
                           double momentum, double eps) {
  if (!running_mean || !running_var) {
    if (running_mean || running_var || !training) {
      OPYARD_FAIL("give both 'running_mean' and 'running_var' or, in training, neither");
    }
    return opyard::_native_batch_norm_legit(input, weight, bias, training, momentum, eps);
  }
  if (training) {
    return opyard::_native_batch_norm_legit(input, weight, bias, *running_mean, *running_var, training,
                                            momentum, eps);
  }
  return opyard::_native_batch_norm_legit_no_training(input, weight, bias, *running_mean, *running_var,
                                                      momentum, eps);
}

}  // namespace

Tensor layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight, OptionalTensor bias,
                  double eps, bool /*cudnn_enable*/) {
  return std::get<0>(opyard::native_layer_norm(input, normalized_shape, weight, bias, eps));
}

Tensor rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                std::optional<double> eps) {
  const double epsilon = checked_rms_norm(input, normalized_shape, weight, eps);
  Dims last;
  while (last.size() < normalized_shape.size()) last.push_back(-1 - static_cast<std::int64_t>(last.size()));
  const auto normalized = [&](const Tensor& x, const auto& addend) {
    return x * opyard::rsqrt(opyard::mean(x * x, IntList(last), /*keepdim=*/true) + addend);
  };
  Tensor scaled = widened(input);
  if (needs_scale(input)) {
    const Tensor scale = unit_scale(scaled, last, std::sqrt(std::abs(epsilon)));
    scaled = normalized(scaled * scale, scale * epsilon * scale);
  } else {
    scaled = normalized(scaled, epsilon);
  }
  return opyard::contiguous(as(weight ? scaled * *weight : scaled, input.dtype()), apparent_format(input));
}

Tensor group_norm(const Tensor& input, std::int64_t num_groups, OptionalTensor weight, OptionalTensor bias,
                  double eps, bool /*cudnn_enabled*/) {
  const std::int64_t channels = checked_channels(input);
  const std::int64_t positions = count_of(input.sizes().subspan(2));
  return std::get<0>(
      opyard::native_group_norm(input, weight, bias, input.size(0), channels, positions, num_groups, eps));
}

Tensor batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                  OptionalTensor running_mean, OptionalTensor running_var, bool training, double momentum,
                  double eps, bool /*cudnn_enabled*/) {
  // An empty batch has no statistics, and leaves the running ones alone.
  if (input.numel() == 0) return opyard::clone(input);
  return std::get<0>(
      normalize_batch(input, weight, bias, running_mean, running_var, training, momentum, eps));
}

Normalized native_batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                             OptionalTensor running_mean, OptionalTensor running_var, bool training,
                             double momentum, double eps) {
  return normalize_batch(input, weight, bias, running_mean, running_var, training, momentum, eps);
}

}  // namespace opyard::kernels::composite
