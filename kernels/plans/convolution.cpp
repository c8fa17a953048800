#include "kernels/plans/convolution.h"

#include <algorithm>
#include <utility>

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// The value for dimension `index` of `rank`, from a list that may give one value for them all.
std::int64_t setting(std::string_view name, IntList values, std::size_t index, std::size_t rank,
                     std::int64_t least) {
  OPYARD_CHECK(values.size() == 1 || values.size() == rank,
               "'{}' is {}, but must hold one value, or one for each of the {} spatial dimensions", name,
               values, rank);
  const std::int64_t value = values[values.size() == 1 ? 0 : index];
  OPYARD_CHECK(value >= least, "'{}' is {}, but must be at least {}", name, values, least);
  return value;
}

void check_tensors(const Tensor& input, const Tensor& weight) {
  OPYARD_CHECK(weight.dim() >= 3 && weight.dim() <= 5,
               "'weight' must have 3 to 5 dimensions, but has shape {}", weight.sizes());
  OPYARD_CHECK(input.dim() == weight.dim(),
               "'weight' has shape {}, so 'input' must have {} dimensions, but has shape {}", weight.sizes(),
               weight.dim(), input.sizes());
  OPYARD_CHECK(input.numel() > 0 || input.size(0) == 0 || input.size(1) == 0,
               "'input' has shape {}, but only its batch or its channels may be empty", input.sizes());
  check_same_dtype("input", input, "weight", weight);
  if (input.numel() == 0) return;
  OPYARD_CHECK(weight.numel() != 0, "'weight' has shape {}, but must not be empty", weight.sizes());
  OPYARD_CHECK(input.dtype() != ScalarType::Bool,
               "'input' and 'weight' must hold numbers, but they are bool");
}

Convolution checked_channels(const Tensor& input, const Tensor& weight, bool transposed,
                             std::int64_t groups) {
  OPYARD_CHECK(groups > 0, "'groups' is {}, but must be at least 1", groups);
  OPYARD_CHECK(weight.size(0) > 0 && weight.size(0) % groups == 0,
               "'weight' has shape {}, but its first size must be a positive multiple of 'groups', {}",
               weight.sizes(), groups);
  Convolution sizes{input.size(0), groups, weight.size(1), weight.size(0) / groups, transposed, {}};
  if (transposed) std::swap(sizes.inputs, sizes.outputs);
  const std::int64_t channels = checked_sum(0, sizes.inputs, groups);
  OPYARD_CHECK(input.size(1) == channels,
               "'weight' has shape {} and 'groups' is {}, so 'input' must have {} channels, but has shape {}",
               weight.sizes(), groups, channels, input.sizes());
  return sizes;
}

std::int64_t output_size(const ConvolutionAxis& axis, std::int64_t reach) {
  const std::int64_t padded = checked_sum(axis.input, axis.padding, 2);
  OPYARD_CHECK(reach <= padded,
               "the dilated kernel of 'weight' spans {} elements, but the padded 'input' has only {}", reach,
               padded);
  return checked_sum(1, checked_sum(padded, reach, -1) / axis.stride);
}

std::int64_t transposed_output_size(const ConvolutionAxis& axis, std::int64_t reach,
                                    std::int64_t output_padding, bool is_empty) {
  OPYARD_CHECK(is_empty || output_padding < std::max(axis.stride, axis.dilation),
               "'output_padding' is {}, but must be less than 'stride', {}, or 'dilation', {}",
               output_padding, axis.stride, axis.dilation);
  const std::int64_t full = checked_sum(checked_sum(reach, axis.input - 1, axis.stride), output_padding);
  const std::int64_t size = checked_sum(full, axis.padding, -2);
  OPYARD_CHECK(size >= (is_empty ? 0 : 1),
               "'padding' takes {} elements off each end, but the result has only {}", axis.padding, full);
  return size;
}

Dims result_shape(const Convolution& sizes, const Tensor& input) {
  // As in PyTorch, no channels in gives no channels out.
  Dims shape(IntList{sizes.batch, sizes.inputs == 0 ? 0 : sizes.groups * sizes.outputs});
  for (const ConvolutionAxis& axis : std::span(sizes.axes).last(input.dim() - 2))
    shape.push_back(axis.output);
  return shape;
}

MemoryFormat result_format(const Tensor& input, const Tensor& weight) {
  const MemoryFormat format = apparent_format(input);
  return format == MemoryFormat::Contiguous ? apparent_format(weight) : format;
}

}  // namespace

ConvolutionPlan plan_convolution(const Tensor& input, const Tensor& weight, OptionalTensor bias,
                                 IntList stride, IntList padding, IntList dilation, bool transposed,
                                 IntList output_padding, std::int64_t groups) {
  check_tensors(input, weight);
  Convolution sizes = checked_channels(input, weight, transposed, groups);
  const std::int64_t channels = checked_sum(0, sizes.outputs, groups);
  if (bias) {
    check_same_dtype("input", input, "bias", *bias);
    OPYARD_CHECK(bias->sizes() == IntList{channels},
                 "'bias' must have shape [{}], for the output channels, not {}", channels, bias->sizes());
  }
  const std::size_t rank = weight.sizes().size() - 2;
  for (std::size_t i = 0; i < rank; ++i) {
    ConvolutionAxis& axis = sizes.axes[3 - rank + i];
    axis.input = input.sizes()[2 + i];
    axis.kernel = weight.sizes()[2 + i];
    axis.stride = setting("stride", stride, i, rank, 1);
    axis.padding = setting("padding", padding, i, rank, 0);
    axis.dilation = setting("dilation", dilation, i, rank, 1);
    const std::int64_t extra = setting("output_padding", output_padding, i, rank, 0);
    const std::int64_t reach = checked_sum(1, axis.kernel - 1, axis.dilation);
    axis.output = transposed ? transposed_output_size(axis, reach, extra, input.numel() == 0)
                             : output_size(axis, reach);
  }
  const MemoryFormat format = result_format(input, weight);
  return {sizes, format, {result_shape(sizes, input), input.dtype(), input.device(), format}};
}

Convolution untransposed(Convolution sizes) {
  if (!std::exchange(sizes.transposed, false)) return sizes;
  std::swap(sizes.inputs, sizes.outputs);
  for (ConvolutionAxis& axis : sizes.axes) std::swap(axis.input, axis.output);
  return sizes;
}

ConvolutionBackwardPlan plan_convolution_backward(const Tensor& grad_output, const Tensor& input,
                                                  const Tensor& weight, IntList stride, IntList padding,
                                                  IntList dilation, bool transposed, IntList output_padding,
                                                  std::int64_t groups, const std::vector<bool>& output_mask) {
  const ConvolutionPlan forward =
      plan_convolution(input, weight, {}, stride, padding, dilation, transposed, output_padding, groups);
  check_same_dtype("input", input, "grad_output", grad_output);
  check_gradient_shape("grad_output", grad_output, forward.result.sizes);
  check_output_mask(output_mask);
  const auto gradient = [&](bool is_wanted, IntList shape) {
    const MemoryFormat format = is_wanted && shape.size() > 1 ? forward.format : MemoryFormat::Contiguous;
    return TensorSpec(is_wanted ? shape : IntList{0}, input.dtype(), input.device(), format);
  };
  return {forward.sizes,
          forward.format,
          {gradient(output_mask[0], input.sizes()), gradient(output_mask[1], weight.sizes()),
           gradient(output_mask[2], {grad_output.size(1)})}};
}

}  // namespace opyard::kernels
