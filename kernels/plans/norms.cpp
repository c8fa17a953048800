#include "kernels/plans/norms.h"

#include <algorithm>
#include <cfloat>
#include <span>

#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/overlap.h>
#include <opyard/tensor/memory.h>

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
  OPYARD_CHECK(is_floating_point(input.dtype()), "'input' must be floating point, not {}", input.dtype());
  const Parameter* first = nullptr;
  for (const Parameter& parameter : parameters) {
    if (!parameter.tensor) continue;
    const ScalarType dtype = parameter.tensor->dtype();
    if (dtype != input.dtype() && dtype != computed_dtype(input.dtype())) {
      OPYARD_FAIL("'{}' is {}, but must have the dtype of 'input', {}, or be float32 beside a half dtype",
                  parameter.name, dtype, input.dtype());
    }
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
    if (tensor && tensor->numel() != channels) {
      OPYARD_FAIL("'{}' must have an element for each of {} channels, but has shape {}", name, channels,
                  tensor->sizes());
    }
  }
}

/// The shape of a layer norm's statistics.
Dims layer_statistics(const Tensor& input, IntList normalized_shape) {
  const IntList sizes = input.sizes();
  const std::size_t count = normalized_shape.size();
  if (count == 0 || count > sizes.size() || IntList(sizes.last(count)) != normalized_shape) {
    OPYARD_FAIL("'normalized_shape' is {}, but must be one or more of the last sizes of 'input', {}",
                normalized_shape, sizes);
  }
  Dims statistics(sizes.first(sizes.size() - count));
  while (statistics.size() < sizes.size()) statistics.push_back(1);
  return statistics;
}

void check_groups(const Tensor& input, std::int64_t samples, std::int64_t channels, std::int64_t positions,
                  std::int64_t groups) {
  std::int64_t numel = 0;
  if (samples < 0 || channels < 1 || positions < 1 || __builtin_mul_overflow(channels, positions, &numel) ||
      __builtin_mul_overflow(numel, samples, &numel) || numel != input.numel()) {
    OPYARD_FAIL(
        "'input' has shape {}, but 'N', 'C' and 'HxW' are {}, {} and {}. Their product must count its "
        "elements, and the last two must be positive.",
        input.sizes(), samples, channels, positions);
  }
  if (groups < 1 || channels % groups != 0) {
    OPYARD_FAIL("'group' is {}, but must be a positive divisor of the {} channels", groups, channels);
  }
}

/// Checks what all backward calls share, and gives the dtype of the parameters' gradients.
ScalarType check_backward(const Tensor& grad_out, const Tensor& input, std::span<const Parameter> parameters,
                          std::span<const Parameter> statistics, const std::vector<bool>& output_mask) {
  const ScalarType of_statistics = parameter_dtype(input, statistics);
  const ScalarType of_parameters = parameter_dtype(input, parameters);
  check_gradient("grad_out", grad_out, input.sizes());
  check_same_dtype("input", input, "grad_out", grad_out);
  check_output_mask(output_mask);
  const bool has_any = std::ranges::any_of(parameters, [](const Parameter& one) { return !!one.tensor; });
  return has_any ? of_parameters : of_statistics;
}

Normalized results_for(const Tensor& input, MemoryFormat format, std::span<const Parameter> parameters,
                       IntList statistics) {
  const ScalarType dtype = parameter_dtype(input, parameters);
  return {make_like(input, input.dtype(), input.device(), format),
          make_tensor(statistics, dtype, input.device()), make_tensor(statistics, dtype, input.device())};
}

Normalized batch_results(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                         OptionalTensor running_mean, OptionalTensor running_var, bool training) {
  const std::int64_t channels = checked_channels(input);
  if (training && input.numel() == 0) {
    OPYARD_FAIL("'input' has shape {}, with no element to take statistics of", input.sizes());
  }
  const Parameter parameters[] = {
      {"weight", weight}, {"bias", bias}, {"running_mean", running_mean}, {"running_var", running_var}};
  check_per_channel(parameters, channels);
  for (const auto& [name, tensor] : std::span(parameters).last(2)) {
    if (training && tensor) check_writable(name, *tensor);
  }
  return results_for(input, apparent_format(input), parameters, {training ? channels : 0});
}

}  // namespace

std::int64_t checked_channels(const Tensor& input) {
  if (input.dim() < 2) {
    OPYARD_FAIL("'input' must have shape [batch, channels, ...], not {}", input.sizes());
  }
  return input.size(1);
}

double checked_rms_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                        std::optional<double> eps) {
  const std::size_t count = normalized_shape.size();
  if (!is_floating_point(input.dtype()) || count == 0 || count > input.sizes().size() ||
      !std::equal(normalized_shape.begin(), normalized_shape.end(), input.sizes().end() - count)) {
    OPYARD_FAIL(
        "'input' must be floating point and end in the dimensions 'normalized_shape', {}, but is {} of "
        "shape {}",
        normalized_shape, input.dtype(), input.sizes());
  }
  if (weight) check_shape("weight", *weight, normalized_shape);
  return eps.value_or(input.dtype() == ScalarType::Float64 ? DBL_EPSILON : FLT_EPSILON);
}

NormBackward checked_layer_norm_backward(const Tensor& grad_out, const Tensor& input,
                                         IntList normalized_shape, const Tensor& mean, const Tensor& rstd,
                                         OptionalTensor weight, OptionalTensor bias,
                                         const std::vector<bool>& output_mask) {
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  const Parameter statistics[] = {{"mean", mean}, {"rstd", rstd}};
  check_shapes(statistics, layer_statistics(input, normalized_shape));
  check_shapes(parameters, normalized_shape);
  const std::int64_t columns = count_of(normalized_shape);
  return {Dims(IntList{mean.numel(), columns}), Dims(IntList{mean.numel(), 1}), Dims(IntList{1, columns}),
          Dims(normalized_shape), check_backward(grad_out, input, parameters, statistics, output_mask)};
}

NormBackward checked_batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                         OptionalTensor running_mean, OptionalTensor running_var,
                                         OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                         const std::vector<bool>& output_mask) {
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
  const Dims each(IntList{1, channels, 1});
  return {Dims(IntList{input.size(0), channels, count_of(input.sizes().subspan(2))}),
          each,
          each,
          weight ? Dims(weight->sizes()) : Dims(1, channels),
          check_backward(grad_out, input, parameters, statistics, output_mask),
          apparent_format(input)};
}

NormBackward checked_group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                         const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                         std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                         const std::vector<bool>& output_mask) {
  check_groups(input, samples, channels, positions, groups);
  const Parameter parameters[] = {{"weight", weight}};
  const Parameter statistics[] = {{"mean", mean}, {"rstd", rstd}};
  check_shapes(parameters, {channels});
  check_shapes(statistics, {samples, groups});
  return {Dims(IntList{samples, groups, channels / groups, positions}),
          Dims(IntList{samples, groups, 1, 1}),
          Dims(IntList{1, groups, channels / groups, 1}),
          Dims(1, channels),
          check_backward(grad_out, input, parameters, statistics, output_mask),
          apparent_format(input)};
}

Normalized meta::layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight,
                            OptionalTensor bias, double /*eps*/) {
  const Dims statistics = layer_statistics(input, normalized_shape);
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(parameters, normalized_shape);
  return results_for(input, MemoryFormat::Contiguous, parameters, statistics);
}

Normalized meta::group_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                            std::int64_t samples, std::int64_t channels, std::int64_t positions,
                            std::int64_t groups, double /*eps*/) {
  check_groups(input, samples, channels, positions, groups);
  const Parameter parameters[] = {{"weight", weight}, {"bias", bias}};
  check_shapes(parameters, {channels});
  const bool has_channels = input.dim() > 2 && input.size(0) == samples && input.size(1) == channels;
  return results_for(input, has_channels ? apparent_format(input) : MemoryFormat::Contiguous, parameters,
                     {samples, groups});
}

Normalized meta::batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                            const Tensor& running_mean, const Tensor& running_var, bool training,
                            double /*momentum*/, double /*eps*/) {
  return batch_results(input, weight, bias, running_mean, running_var, training);
}

Normalized meta::batch_norm_no_stats(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                                     bool training, double /*momentum*/, double /*eps*/) {
  OPYARD_CHECK(training, "'training' must be true, since there are no running statistics");
  return batch_results(input, weight, bias, {}, {}, training);
}

Normalized meta::batch_norm_no_training(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                                        const Tensor& running_mean, const Tensor& running_var,
                                        double /*momentum*/, double /*eps*/) {
  return batch_results(input, weight, bias, running_mean, running_var, /*training=*/false);
}

}  // namespace opyard::kernels
