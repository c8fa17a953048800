// The norms that are others under another name or schema.

#include <aten/kernels/norm_variants.h>
#include <opyard/aten/ops/_native_batch_norm_legit.h>
#include <opyard/aten/ops/_native_batch_norm_legit_no_training.h>
#include <opyard/aten/ops/batch_norm.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/empty.h>
#include <opyard/aten/ops/group_norm.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/repeat.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/norms.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {

Tensor instance_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                     OptionalTensor running_mean, OptionalTensor running_var, bool use_input_stats,
                     double momentum, double eps, bool cudnn_enabled) {
  const std::int64_t channels = checked_channels(input);
  const std::int64_t batch = input.size(0);
  const Tensor dense = packed(input, input.sizes(), input.dtype());
  if (!use_input_stats) {
    OPYARD_CHECK(running_mean && running_var,
                 "give both 'running_mean' and 'running_var', or 'use_input_stats'");
    return opyard::batch_norm(dense, weight, bias, running_mean, running_var, false, momentum, eps,
                              cudnn_enabled);
  }
  if (!running_mean && !running_var && input.numel() > 0)
    return opyard::group_norm(dense, channels, weight, bias, eps, cudnn_enabled);

  // For its own running statistics, each channel of each sample becomes a channel of a single one.
  const auto repeated = [&](std::string_view name, OptionalTensor values) -> std::optional<Tensor> {
    if (!values) return {};
    check_shape(name, *values, {channels});
    return opyard::repeat(*values, {batch});
  };
  const std::optional<Tensor> means = repeated("running_mean", running_mean);
  const std::optional<Tensor> variances = repeated("running_var", running_var);
  const Tensor together =
      opyard::view(dense, {1, checked_sum(0, batch, channels), count_of(input.sizes().subspan(2))});
  const Tensor result = opyard::batch_norm(together, repeated("weight", weight), repeated("bias", bias),
                                           means, variances, true, momentum, eps, cudnn_enabled);
  if (means && input.numel() > 0) {
    opyard::copy_(*running_mean, opyard::mean(opyard::view(*means, {batch, channels}), {0}));
    opyard::copy_(*running_var, opyard::mean(opyard::view(*variances, {batch, channels}), {0}));
  }
  return opyard::view(result, input.sizes());
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> batch_norm_functional(
    const Tensor& input, OptionalTensor weight, OptionalTensor bias, const Tensor& running_mean,
    const Tensor& running_var, bool training, double momentum, double eps) {
  const Tensor means = opyard::clone(running_mean);
  const Tensor variances = opyard::clone(running_var);
  return std::tuple_cat(
      opyard::_native_batch_norm_legit(input, weight, bias, means, variances, training, momentum, eps),
      std::tuple(means, variances));
}

std::tuple<Tensor, Tensor, Tensor, Tensor> batch_norm_no_update(const Tensor& input, OptionalTensor weight,
                                                                OptionalTensor bias,
                                                                OptionalTensor running_mean,
                                                                OptionalTensor running_var, double momentum,
                                                                double eps) {
  OPYARD_CHECK(running_mean && running_var, "give both 'running_mean' and 'running_var'");
  return std::tuple_cat(opyard::_native_batch_norm_legit_no_training(input, weight, bias, *running_mean,
                                                                     *running_var, momentum, eps),
                        std::tuple(opyard::empty({0}, {ScalarType::UInt8, input.device()})));
}

}  // namespace opyard::kernels::composite
