#include "kernels/plans/norms.h"

#include <cmath>
#include <tuple>

#include <aten/kernels/norms.h>
#include <opyard/aten/ops/_native_batch_norm_legit.h>
#include <opyard/aten/ops/_native_batch_norm_legit_no_training.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/native_group_norm.h>
#include <opyard/aten/ops/native_layer_norm.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/rsqrt.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using Results = std::tuple<Tensor, Tensor, Tensor>;

/// Chooses an operator whose schema declares just the writes that it makes, so that every layer sees them.
Results normalize_batch(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                        OptionalTensor running_mean, OptionalTensor running_var, bool training,
                        double momentum, double eps) {
  if (!running_mean || !running_var) {
    OPYARD_CHECK(!running_mean && !running_var && training,
                 "give both 'running_mean' and 'running_var' or, in training, neither");
    return opyard::_native_batch_norm_legit(input, weight, bias, training, momentum, eps);
  }
  if (training) {
    return opyard::_native_batch_norm_legit(input, weight, bias, *running_mean, *running_var, training,
                                            momentum, eps);
  }
  return opyard::_native_batch_norm_legit_no_training(input, weight, bias, *running_mean, *running_var,
                                                      momentum, eps);
}

/// The dimensions along which a tensor of this shape is broadcast.
Dims broadcast_dims(IntList sizes) {
  Dims dims;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] == 1) dims.push_back(static_cast<std::int64_t>(dim));
  }
  return dims;
}

/// It calls only operators that have derivatives, so that it can be differentiated in turn.
Results gradients(const NormBackwardPlan& plan, const Tensor& grad_out, const Tensor& input,
                  const Tensor& mean, const Tensor& rstd, OptionalTensor weight) {
  const auto seen = [](const Tensor& tensor, IntList sizes) {
    return opyard::reshape(widened(tensor), sizes);
  };
  const Tensor gradient = seen(grad_out, plan.sizes);
  const Tensor scale = seen(rstd, plan.statistics);
  // Half of a distance from the mean cannot overflow.
  const Tensor half_distance =
      opyard::add(opyard::mul(seen(mean, plan.statistics), -0.5), seen(input, plan.sizes), 0.5);
  const Tensor normalized = opyard::mul(half_distance, opyard::mul(scale, 2));

  const auto result = [&](std::size_t index, const auto& compute) {
    const TensorSpec& spec = plan.results[index];
    return plan.is_wanted[index] ? packed(compute(), spec.sizes, spec.dtype) : spec.allocate();
  };
  const Tensor in_rows = result(0, [&] {
    const Tensor weighted = weight ? opyard::mul(gradient, seen(*weight, plan.parameters)) : gradient;
    if (!plan.train) return opyard::mul(weighted, scale);
    const Dims dims = broadcast_dims(plan.statistics);
    const auto average = [&](const Tensor& terms) { return opyard::mean(terms, dims, /*keepdim=*/true); };
    const Tensor centred = opyard::sub(weighted, average(weighted));
    const Tensor slope = average(opyard::mul(weighted, normalized));
    return opyard::mul(opyard::sub(centred, opyard::mul(normalized, slope)), scale);
  });
  const Dims shared = broadcast_dims(plan.parameters);
  return {plan.is_wanted[0] ? opyard::contiguous(in_rows, plan.format) : in_rows,
          result(1, [&] { return opyard::sum(opyard::mul(gradient, normalized), shared); }),
          result(2, [&] { return opyard::sum(gradient, shared); })};
}

}  // namespace

Tensor layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight, OptionalTensor bias,
                  double eps, bool /*cudnn_enable*/) {
  return std::get<0>(opyard::native_layer_norm(input, normalized_shape, weight, bias, eps));
}

Tensor rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                std::optional<double> eps) {
  const double epsilon = plan_rms_norm(input, normalized_shape, weight, eps).eps;
  Dims last;
  while (last.size() < normalized_shape.size()) last.push_back(-1 - static_cast<std::int64_t>(last.size()));
  const auto normalized = [&](const Tensor& x, const auto& addend) {
    const Tensor mean_square = opyard::mean(opyard::mul(x, x), IntList(last), /*keepdim=*/true);
    return opyard::mul(x, opyard::rsqrt(opyard::add(mean_square, addend)));
  };
  Tensor scaled = widened(input);
  if (needs_scale(input)) {
    const Tensor scale = unit_scale(scaled, last, std::sqrt(std::abs(epsilon)));
    scaled = normalized(opyard::mul(scaled, scale), opyard::mul(opyard::mul(scale, epsilon), scale));
  } else {
    scaled = normalized(scaled, epsilon);
  }
  return opyard::contiguous(as(weight ? opyard::mul(scaled, *weight) : scaled, input.dtype()),
                            apparent_format(input));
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

Results native_batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                          OptionalTensor running_mean, OptionalTensor running_var, bool training,
                          double momentum, double eps) {
  return normalize_batch(input, weight, bias, running_mean, running_var, training, momentum, eps);
}

Results layer_norm_backward(const Tensor& grad_out, const Tensor& input, IntList normalized_shape,
                            const Tensor& mean, const Tensor& rstd, OptionalTensor weight,
                            OptionalTensor bias, const std::vector<bool>& output_mask) {
  return gradients(
      plan_layer_norm_backward(grad_out, input, normalized_shape, mean, rstd, weight, bias, output_mask),
      grad_out, input, mean, rstd, weight);
}

Results batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                            OptionalTensor running_mean, OptionalTensor running_var, OptionalTensor save_mean,
                            OptionalTensor save_invstd, bool train, double eps,
                            const std::vector<bool>& output_mask) {
  const NormBackwardPlan plan = plan_batch_norm_backward(grad_out, input, weight, running_mean, running_var,
                                                         save_mean, save_invstd, train, eps, output_mask);
  const Tensor rstd = train ? *save_invstd : opyard::rsqrt(opyard::add(widened(*running_var), eps));
  return gradients(plan, grad_out, input, train ? *save_mean : *running_mean, rstd, weight);
}

Results group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                            const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                            std::int64_t channels, std::int64_t positions, std::int64_t groups,
                            const std::vector<bool>& output_mask) {
  const NormBackwardPlan plan = plan_group_norm_backward(grad_out, input, mean, rstd, weight, samples,
                                                         channels, positions, groups, output_mask);
  return gradients(plan, grad_out, input, mean, rstd, weight);
}

}  // namespace opyard::kernels::composite
