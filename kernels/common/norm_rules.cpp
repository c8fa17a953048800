#include "kernels/common/norm_rules.h"

#include <span>

#include <opyard/tensor/memory.h>

#include "kernels/common/dims.h"
#include "kernels/common/element.h"
#include "kernels/common/overlap.h"
#include "kernels/common/refuse.h"
#include "kernels/common/shape_rules.h"

namespace opyard::kernels::meta {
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
    if (tensor && tensor->sizes() != sizes) {
      refuse(op, "'{}' must have shape {}, not {}", name, to_string(sizes), to_string(tensor->sizes()));
    }
  }
}

Normalized results_for(std::string_view op, const Tensor& input, MemoryFormat format,
                       std::span<const Parameter> parameters, IntList statistics) {
  const ScalarType dtype = parameter_dtype(op, input, parameters);
  return {make_like(op, input, input.dtype(), input.device(), format),
          make_tensor(statistics, dtype, input.device()), make_tensor(statistics, dtype, input.device())};
}

Normalized batch_results(std::string_view op, const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                         OptionalTensor running_mean, OptionalTensor running_var, bool training) {
  if (input.dim() < 2) {
    refuse(op, "'input' must have shape [batch, channels, ...], not {}", to_string(input.sizes()));
  }
  if (training && input.numel() == 0) {
    refuse(op, "'input' has shape {}, with no element to take statistics of", to_string(input.sizes()));
  }
  const std::int64_t channels = input.size(1);
  const Parameter parameters[] = {
      {"weight", weight}, {"bias", bias}, {"running_mean", running_mean}, {"running_var", running_var}};
  for (const auto& [name, tensor] : parameters) {
    if (tensor && tensor->numel() != channels) {
      refuse(op, "'{}' must have an element for each of {} channels, but has shape {}", name, channels,
             to_string(tensor->sizes()));
    }
  }
  for (const auto& [name, tensor] : std::span(parameters).last(2)) {
    if (training && tensor) check_writable(op, name, *tensor);
  }
  return results_for(op, input, apparent_format(input), parameters, {training ? channels : 0});
}

}  // namespace

Normalized layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                      OptionalTensor bias, double /*eps*/) {
  constexpr std::string_view op = "aten::native_layer_norm";
  const IntList sizes = input.sizes();
  const std::size_t count = normalized_shape.size();
  if (count == 0 || count > sizes.size() || IntList(sizes.last(count)) != normalized_shape) {
    refuse(op, "'normalized_shape' is {}, but must be one or more of the last sizes of 'input', {}",
           to_string(normalized_shape), to_string(sizes));
  }
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(op, parameters, normalized_shape);
  Dims statistics(sizes.first(sizes.size() - count));
  while (statistics.size() < sizes.size()) statistics.push_back(1);
  return results_for(op, input, MemoryFormat::Contiguous, parameters, statistics);
}

Normalized group_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias, std::int64_t samples,
                      std::int64_t channels, std::int64_t positions, std::int64_t groups, double /*eps*/) {
  constexpr std::string_view op = "aten::native_group_norm";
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
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(op, parameters, {channels});
  const bool has_channels = input.dim() > 2 && input.size(0) == samples && input.size(1) == channels;
  return results_for(op, input, has_channels ? apparent_format(input) : MemoryFormat::Contiguous, parameters,
                     {samples, groups});
}

Normalized batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                      const Tensor& running_mean, const Tensor& running_var, bool training,
                      double /*momentum*/, double /*eps*/) {
  return batch_results("aten::_native_batch_norm_legit", input, weight, bias, running_mean, running_var,
                       training);
}

Normalized batch_norm_no_stats(const Tensor& input, OptionalTensor weight, OptionalTensor bias, bool training,
                               double /*momentum*/, double /*eps*/) {
  constexpr std::string_view op = "aten::_native_batch_norm_legit.no_stats";
  if (!training) refuse(op, "'training' must be true, since there are no running statistics");
  return batch_results(op, input, weight, bias, {}, {}, training);
}

Normalized batch_norm_no_training(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                                  const Tensor& running_mean, const Tensor& running_var, double /*momentum*/,
                                  double /*eps*/) {
  return batch_results("aten::_native_batch_norm_legit_no_training", input, weight, bias, running_mean,
                       running_var, /*training=*/false);
}

}  // namespace opyard::kernels::meta
