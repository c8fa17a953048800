#include "kernels/plans/norms.h"

#include <algorithm>
#include <cfloat>
#include <span>

#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/overlap.h>

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

struct Parameter {
  const char* name;
  OptionalTensor tensor;
};

/// The dtype that the parameters share, or if there is none that of `input`.
ScalarType parameter_dtype(const Tensor& input, std::span<const Parameter> parameters) {
  check_dtype("input", input.dtype(), dtypes::floating);
  const Parameter* first = nullptr;
  for (const Parameter& parameter : parameters) {
    if (!parameter.tensor) continue;
    const ScalarType dtype = parameter.tensor->dtype();
    OPYARD_CHECK(dtype == input.dtype() || dtype == computed_dtype(input.dtype()),
                 "'{}' is {}, but must have the dtype of 'input', {}, or be float32 beside a half dtype",
                 parameter.name, dtype, input.dtype());
    if (first == nullptr) first = &parameter;
    check_same_dtype(first->name, *first->tensor, parameter.name, *parameter.tensor);
  }
  return first == nullptr ? input.dtype() : first->tensor->dtype();
}

void check_shapes(std::span<const Parameter> parameters, IntList sizes) {
  for (const auto& [name, tensor] : parameters) {
    if (tensor) check_shape(name, *tensor, sizes);
  }
}

void check_per_channel(std::span<const Parameter> parameters, std::int64_t channels) {
  for (const auto& [name, tensor] : parameters) {
    OPYARD_CHECK(!tensor || tensor->numel() == channels,
                 "'{}' must have an element for each of {} channels, but has shape {}", name, channels,
                 tensor->sizes());
  }
}

/// The shape of a layer norm's statistics.
Dims layer_statistics(const Tensor& input, IntList normalized_shape) {
  const IntList sizes = input.sizes();
  const std::size_t count = normalized_shape.size();
  OPYARD_CHECK(count > 0 && count <= sizes.size() && IntList(sizes.last(count)) == normalized_shape,
               "'normalized_shape' is {}, but must be one or more of the last sizes of 'input', {}",
               normalized_shape, sizes);
  Dims statistics(sizes.first(sizes.size() - count));
  while (statistics.size() < sizes.size()) statistics.push_back(1);
  return statistics;
}

void check_groups(const Tensor& input, std::int64_t samples, std::int64_t channels, std::int64_t positions,
                  std::int64_t groups) {
  std::int64_t numel = 0;
  OPYARD_CHECK(samples >= 0 && channels > 0 && positions > 0 &&
                   !__builtin_mul_overflow(channels, positions, &numel) &&
                   !__builtin_mul_overflow(numel, samples, &numel) && numel == input.numel(),
               "'input' has shape {}, but 'N', 'C' and 'HxW' are {}, {} and {}. Their product must count its "
               "elements, and the last two must be positive.",
               input.sizes(), samples, channels, positions);
  OPYARD_CHECK(groups > 0 && channels % groups == 0,
               "'group' is {}, but must be a positive divisor of the {} channels", groups, channels);
}

/// Checks what all backward calls share, and describes the results.
void complete(NormBackwardPlan& plan, const Tensor& grad_out, const Tensor& input,
              std::span<const Parameter> parameters, std::span<const Parameter> statistics,
              const std::vector<bool>& output_mask) {
  const ScalarType of_statistics = parameter_dtype(input, statistics);
  const ScalarType of_parameters = parameter_dtype(input, parameters);
  check_gradient_shape("grad_out", grad_out, input.sizes());
  check_same_dtype("input", input, "grad_out", grad_out);
  check_output_mask(output_mask);
  const bool has_any = std::ranges::any_of(parameters, [](const Parameter& one) { return !!one.tensor; });
  for (std::size_t i = 0; i < 3; ++i) {
    const ScalarType dtype = i == 0 ? input.dtype() : has_any ? of_parameters : of_statistics;
    plan.is_wanted[i] = output_mask[i];
    plan.results[i] = !output_mask[i] ? TensorSpec({0}, dtype, input.device())
                      : i == 0        ? TensorSpec(input.sizes(), dtype, input.device(), plan.format)
                                      : TensorSpec(plan.weight_sizes, dtype, input.device());
  }
}

TensorSpec normalized(const Tensor& input, MemoryFormat format) {
  return {input.sizes(), input.dtype(), input.device(), format};
}

}  // namespace

std::int64_t checked_channels(const Tensor& input) {
  OPYARD_CHECK(input.dim() >= 2, "'input' must have shape [batch, channels, ...], not {}", input.sizes());
  return input.size(1);
}

LayerNormPlan plan_layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                              OptionalTensor bias, double eps) {
  const Dims sizes = layer_statistics(input, normalized_shape);
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(parameters, normalized_shape);
  const TensorSpec statistics(sizes, parameter_dtype(input, parameters), input.device());
  return {eps, {normalized(input, MemoryFormat::Contiguous), statistics, statistics}};
}

RmsNormPlan plan_rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                          std::optional<double> eps) {
  check_dtype("input", input.dtype(), dtypes::floating);
  layer_statistics(input, normalized_shape);
  if (weight) check_shape("weight", *weight, normalized_shape);
  return {count_of(normalized_shape),
          eps.value_or(input.dtype() == ScalarType::Float64 ? DBL_EPSILON : FLT_EPSILON),
          normalized(input, apparent_format(input))};
}

GroupNormPlan plan_group_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                              std::int64_t samples, std::int64_t channels, std::int64_t positions,
                              std::int64_t groups, double eps) {
  check_groups(input, samples, channels, positions, groups);
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(parameters, {channels});
  const bool has_channels = input.dim() > 2 && input.size(0) == samples && input.size(1) == channels;
  const TensorSpec statistics({samples, groups}, parameter_dtype(input, parameters), input.device());
  return {samples,
          channels,
          groups,
          eps,
          {normalized(input, has_channels ? apparent_format(input) : MemoryFormat::Contiguous), statistics,
           statistics}};
}

BatchNormPlan plan_batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                              OptionalTensor running_mean, OptionalTensor running_var, bool training,
                              double momentum, double eps) {
  OPYARD_CHECK(training || running_mean, "'training' must be true, since there are no running statistics");
  const std::int64_t channels = checked_channels(input);
  OPYARD_CHECK(!training || input.numel() > 0, "'input' has shape {}, with no element to take statistics of",
               input.sizes());
  const Parameter parameters[] = {
      {"weight", weight}, {"bias", bias}, {"running_mean", running_mean}, {"running_var", running_var}};
  check_per_channel(parameters, channels);
  for (const auto& [name, tensor] : std::span(parameters).last(2)) {
    if (training && tensor) check_writable(name, *tensor);
  }
  const TensorSpec statistics({training ? channels : 0}, parameter_dtype(input, parameters), input.device());
  return {training, momentum, eps, {normalized(input, apparent_format(input)), statistics, statistics}};
}

NormBackwardPlan plan_layer_norm_backward(const Tensor& grad_out, const Tensor& input,
                                          IntList normalized_shape, const Tensor& mean, const Tensor& rstd,
                                          OptionalTensor weight, OptionalTensor bias,
                                          const std::vector<bool>& output_mask) {
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  const Parameter statistics[] = {{"mean", mean}, {"rstd", rstd}};
  check_shapes(statistics, layer_statistics(input, normalized_shape));
  check_shapes(parameters, normalized_shape);
  const std::int64_t columns = count_of(normalized_shape);
  NormBackwardPlan plan;
  plan.sizes.assign({mean.numel(), columns});
  plan.statistics.assign({mean.numel(), 1});
  plan.parameters.assign({1, columns});
  plan.weight_sizes.assign(normalized_shape);
  complete(plan, grad_out, input, parameters, statistics, output_mask);
  return plan;
}

NormBackwardPlan plan_batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                          OptionalTensor running_mean, OptionalTensor running_var,
                                          OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                          double eps, const std::vector<bool>& output_mask) {
  const std::int64_t channels = checked_channels(input);
  const Parameter parameters[] = {{"weight", weight}};
  const Parameter saved[] = {{"save_mean", save_mean}, {"save_invstd", save_invstd}};
  const Parameter running[] = {{"running_mean", running_mean}, {"running_var", running_var}};
  const std::span<const Parameter> statistics = train ? saved : running;
  for (const auto& [name, tensor] : statistics) {
    OPYARD_CHECK(tensor, "'train' is {}, so '{}' must be given", train, name);
  }
  check_per_channel(parameters, channels);
  check_per_channel(statistics, channels);
  NormBackwardPlan plan;
  plan.sizes.assign({input.size(0), channels, count_of(input.sizes().subspan(2))});
  plan.statistics.assign({1, channels, 1});
  plan.parameters = plan.statistics;
  plan.weight_sizes = weight ? Dims(weight->sizes()) : Dims(1, channels);
  plan.format = apparent_format(input);
  plan.train = train;
  plan.eps = eps;
  complete(plan, grad_out, input, parameters, statistics, output_mask);
  return plan;
}

NormBackwardPlan plan_group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                          const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                          std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                          const std::vector<bool>& output_mask) {
  check_groups(input, samples, channels, positions, groups);
  const Parameter parameters[] = {{"weight", weight}};
  const Parameter statistics[] = {{"mean", mean}, {"rstd", rstd}};
  check_shapes(parameters, {channels});
  check_shapes(statistics, {samples, groups});
  NormBackwardPlan plan;
  plan.sizes.assign({samples, groups, channels / groups, positions});
  plan.statistics.assign({samples, groups, 1, 1});
  plan.parameters.assign({1, groups, channels / groups, 1});
  plan.weight_sizes = Dims(1, channels);
  plan.format = apparent_format(input);
  complete(plan, grad_out, input, parameters, statistics, output_mask);
  return plan;
}

}  // namespace opyard::kernels
