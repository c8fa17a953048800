#include "kernels/plans/norms.h"

#include <algorithm>
#include <cfloat>
#include <span>

#include <opyard/tensor/memory.h>

#include "kernels/plans/dims.h"
#include "kernels/plans/element.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/overlap.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

struct Parameter {
  const char* name;
  OptionalTensor tensor;
};

/// The dtype that the parameters share, or if there is none that of `input`.
ScalarType parameter_dtype(std::string_view op, const Tensor& input, std::span<const Parameter> parameters) {
  if (!is_floating_point(input.dtype())) {
    refuse(op, "'input' must be floating point, not {}", to_string(input.dtype()));
  }
  const Parameter* first = nullptr;
  for (const Parameter& parameter : parameters) {
    if (!parameter.tensor) continue;
    const ScalarType dtype = parameter.tensor->dtype();
    if (dtype != input.dtype() && dtype != computed_dtype(input.dtype())) {
      refuse(op, "'{}' is {}, but must have the dtype of 'input', {}, or be float32 beside a half dtype",
             parameter.name, to_string(dtype), to_string(input.dtype()));
    }
    if (first == nullptr) first = &parameter;
    check_same_dtype(op, first->name, *first->tensor, parameter.name, *parameter.tensor);
  }
  return first == nullptr ? input.dtype() : first->tensor->dtype();
}

void check_shapes(std::string_view op, std::span<const Parameter> parameters, IntList sizes) {
  for (const auto& [name, tensor] : parameters) {
    if (tensor) check_shape(op, name, *tensor, sizes);
  }
}

void check_per_channel(std::string_view op, std::span<const Parameter> parameters, std::int64_t channels) {
  for (const auto& [name, tensor] : parameters) {
    if (tensor && tensor->numel() != channels) {
      refuse(op, "'{}' must have an element for each of {} channels, but has shape {}", name, channels,
             to_string(tensor->sizes()));
    }
  }
}

/// The shape of a layer norm's statistics.
Dims layer_statistics(std::string_view op, const Tensor& input, IntList normalized_shape) {
  const IntList sizes = input.sizes();
  const std::size_t count = normalized_shape.size();
  if (count == 0 || count > sizes.size() || IntList(sizes.last(count)) != normalized_shape) {
    refuse(op, "'normalized_shape' is {}, but must be one or more of the last sizes of 'input', {}",
           to_string(normalized_shape), to_string(sizes));
  }
  Dims statistics(sizes.first(sizes.size() - count));
  while (statistics.size() < sizes.size()) statistics.push_back(1);
  return statistics;
}

void check_groups(std::string_view op, const Tensor& input, std::int64_t samples, std::int64_t channels,
                  std::int64_t positions, std::int64_t groups) {
  std::int64_t numel = 0;
  if (samples < 0 || channels < 1 || positions < 1 || __builtin_mul_overflow(channels, positions, &numel) ||
      __builtin_mul_overflow(numel, samples, &numel) || numel != input.numel()) {
    refuse(op,
           "'input' has shape {}, but 'N', 'C' and 'HxW' are {}, {} and {}. Their product must count its "
           "elements, and the last two must be positive.",
           to_string(input.sizes()), samples, channels, positions);
  }
  if (groups < 1 || channels % groups != 0) {
    refuse(op, "'group' is {}, but must be a positive divisor of the {} channels", groups, channels);
  }
}

/// Checks what all backward calls share, and gives the dtype of the parameters' gradients.
ScalarType check_backward(std::string_view op, const Tensor& grad_out, const Tensor& input,
                          std::span<const Parameter> parameters, std::span<const Parameter> statistics,
                          const std::vector<bool>& output_mask) {
  const ScalarType of_statistics = parameter_dtype(op, input, statistics);
  const ScalarType of_parameters = parameter_dtype(op, input, parameters);
  check_gradient(op, "grad_out", grad_out, input.sizes());
  check_same_dtype(op, "input", input, "grad_out", grad_out);
  check_output_mask(op, output_mask);
  const bool has_any = std::ranges::any_of(parameters, [](const Parameter& one) { return !!one.tensor; });
  return has_any ? of_parameters : of_statistics;
}

Normalized results_for(std::string_view op, const Tensor& input, MemoryFormat format,
                       std::span<const Parameter> parameters, IntList statistics) {
  const ScalarType dtype = parameter_dtype(op, input, parameters);
  return {make_like(op, input, input.dtype(), input.device(), format),
          make_tensor(statistics, dtype, input.device()), make_tensor(statistics, dtype, input.device())};
}

Normalized batch_results(std::string_view op, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                         OptionalTensor running_mean, OptionalTensor running_var, bool training) {
  const std::int64_t channels = checked_channels(op, input);
  if (training && input.numel() == 0) {
    refuse(op, "'input' has shape {}, with no element to take statistics of", to_string(input.sizes()));
  }
  const Parameter parameters[] = {
      {"weight", weight}, {"bias", bias}, {"running_mean", running_mean}, {"running_var", running_var}};
  check_per_channel(op, parameters, channels);
  for (const auto& [name, tensor] : std::span(parameters).last(2)) {
    if (training && tensor) check_writable(op, name, *tensor);
  }
  return results_for(op, input, apparent_format(input), parameters, {training ? channels : 0});
}

}  // namespace

std::int64_t checked_channels(std::string_view op, const Tensor& input) {
  if (input.dim() < 2) {
    refuse(op, "'input' must have shape [batch, channels, ...], not {}", to_string(input.sizes()));
  }
  return input.size(1);
}

double checked_rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                        std::optional<double> eps) {
  constexpr std::string_view op = "aten::rms_norm";
  const std::size_t count = normalized_shape.size();
  if (!is_floating_point(input.dtype()) || count == 0 || count > input.sizes().size() ||
      !std::equal(normalized_shape.begin(), normalized_shape.end(), input.sizes().end() - count)) {
    refuse(op,
           "'input' must be floating point and end in the dimensions 'normalized_shape', {}, but is {} of "
           "shape {}",
           to_string(normalized_shape), to_string(input.dtype()), to_string(input.sizes()));
  }
  if (weight) check_shape(op, "weight", *weight, normalized_shape);
  return eps.value_or(input.dtype() == ScalarType::Float64 ? DBL_EPSILON : FLT_EPSILON);
}

NormBackward checked_layer_norm_backward(const Tensor& grad_out, const Tensor& input,
                                         IntList normalized_shape, const Tensor& mean, const Tensor& rstd,
                                         OptionalTensor weight, OptionalTensor bias,
                                         const std::vector<bool>& output_mask) {
  constexpr std::string_view op = "aten::native_layer_norm_backward";
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  const Parameter statistics[] = {{"mean", mean}, {"rstd", rstd}};
  check_shapes(op, statistics, layer_statistics(op, input, normalized_shape));
  check_shapes(op, parameters, normalized_shape);
  const std::int64_t columns = count_of(op, normalized_shape);
  return {Dims(IntList{mean.numel(), columns}), Dims(IntList{mean.numel(), 1}), Dims(IntList{1, columns}),
          Dims(normalized_shape), check_backward(op, grad_out, input, parameters, statistics, output_mask)};
}

NormBackward checked_batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                         OptionalTensor running_mean, OptionalTensor running_var,
                                         OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                         const std::vector<bool>& output_mask) {
  constexpr std::string_view op = "aten::native_batch_norm_backward";
  const std::int64_t channels = checked_channels(op, input);
  const Parameter parameters[] = {{"weight", weight}};
  const Parameter saved[] = {{"save_mean", save_mean}, {"save_invstd", save_invstd}};
  const Parameter running[] = {{"running_mean", running_mean}, {"running_var", running_var}};
  const std::span<const Parameter> statistics = train ? saved : running;
  for (const auto& [name, tensor] : statistics) {
    if (!tensor) refuse(op, "'train' is {}, so '{}' must be given", train, name);
  }
  check_per_channel(op, parameters, channels);
  check_per_channel(op, statistics, channels);
  const Dims each(IntList{1, channels, 1});
  return {Dims(IntList{input.size(0), channels, count_of(op, input.sizes().subspan(2))}),
          each,
          each,
          weight ? Dims(weight->sizes()) : Dims(1, channels),
          check_backward(op, grad_out, input, parameters, statistics, output_mask),
          apparent_format(input)};
}

NormBackward checked_group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                         const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                         std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                         const std::vector<bool>& output_mask) {
  constexpr std::string_view op = "aten::native_group_norm_backward";
  check_groups(op, input, samples, channels, positions, groups);
  const Parameter parameters[] = {{"weight", weight}};
  const Parameter statistics[] = {{"mean", mean}, {"rstd", rstd}};
  check_shapes(op, parameters, {channels});
  check_shapes(op, statistics, {samples, groups});
  return {Dims(IntList{samples, groups, channels / groups, positions}),
          Dims(IntList{samples, groups, 1, 1}),
          Dims(IntList{1, groups, channels / groups, 1}),
          Dims(1, channels),
          check_backward(op, grad_out, input, parameters, statistics, output_mask),
          apparent_format(input)};
}

Normalized meta::layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                            OptionalTensor bias, double /*eps*/) {
  constexpr std::string_view op = "aten::native_layer_norm";
  const Dims statistics = layer_statistics(op, input, normalized_shape);
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(op, parameters, normalized_shape);
  return results_for(op, input, MemoryFormat::Contiguous, parameters, statistics);
}

Normalized meta::group_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                            std::int64_t samples, std::int64_t channels, std::int64_t positions,
                            std::int64_t groups, double /*eps*/) {
  constexpr std::string_view op = "aten::native_group_norm";
  check_groups(op, input, samples, channels, positions, groups);
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(op, parameters, {channels});
  const bool has_channels = input.dim() > 2 && input.size(0) == samples && input.size(1) == channels;
  return results_for(op, input, has_channels ? apparent_format(input) : MemoryFormat::Contiguous, parameters,
                     {samples, groups});
}

Normalized meta::batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                            const Tensor& running_mean, const Tensor& running_var, bool training,
                            double /*momentum*/, double /*eps*/) {
  return batch_results("aten::_native_batch_norm_legit", input, weight, bias, running_mean, running_var,
                       training);
}

Normalized meta::batch_norm_no_stats(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                                     bool training, double /*momentum*/, double /*eps*/) {
  constexpr std::string_view op = "aten::_native_batch_norm_legit.no_stats";
  if (!training) refuse(op, "'training' must be true, since there are no running statistics");
  return batch_results(op, input, weight, bias, {}, {}, training);
}

Normalized meta::batch_norm_no_training(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                                        const Tensor& running_mean, const Tensor& running_var,
                                        double /*momentum*/, double /*eps*/) {
  return batch_results("aten::_native_batch_norm_legit_no_training", input, weight, bias, running_mean,
                       running_var, /*training=*/false);
}

}  // namespace opyard::kernels
