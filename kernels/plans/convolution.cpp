#include "kernels/plans/convolution.h"

#include <algorithm>

#include "kernels/plans/dims.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {
namespace {

constexpr std::string_view backward_op = "aten::convolution_backward";

/// The value for dimension `index` of `rank`, from a list that may give one value for them all.
std::int64_t setting(std::string_view op, std::string_view name, IntList values, std::size_t index,
                     std::size_t rank, std::int64_t least) {
  if (values.size() != 1 && values.size() != rank) {
    refuse(op, "'{}' is {}, but must hold one value, or one for each of the {} spatial dimensions", name,
           to_string(values), rank);
  }
  const std::int64_t value = values[values.size() == 1 ? 0 : index];
  if (value < least) refuse(op, "'{}' is {}, but must be at least {}", name, to_string(values), least);
  return value;
}

void check_tensors(std::string_view op, const Tensor& input, const Tensor& weight) {
  if (weight.dim() < 3 || weight.dim() > 5) {
    refuse(op, "'weight' must have 3 to 5 dimensions, but has shape {}", to_string(weight.sizes()));
  }
  if (input.dim() != weight.dim()) {
    refuse(op, "'weight' has shape {}, so 'input' must have {} dimensions, but has shape {}",
           to_string(weight.sizes()), weight.dim(), to_string(input.sizes()));
  }
  if (input.numel() == 0 && input.size(0) > 0 && input.size(1) > 0) {
    refuse(op, "'input' has shape {}, but only its batch or its channels may be empty",
           to_string(input.sizes()));
  }
  check_same_dtype(op, "input", input, "weight", weight);
  if (input.numel() == 0) return;
  if (weight.numel() == 0)
    refuse(op, "'weight' has shape {}, but must not be empty", to_string(weight.sizes()));
  if (input.dtype() == ScalarType::Bool)
    refuse(op, "'input' and 'weight' must hold numbers, but they are bool");
}

Convolution checked_channels(std::string_view op, const Tensor& input, const Tensor& weight, bool transposed,
                             std::int64_t groups) {
  if (groups <= 0) refuse(op, "'groups' is {}, but must be at least 1", groups);
  if (weight.size(0) == 0 || weight.size(0) % groups != 0) {
    refuse(op, "'weight' has shape {}, but its first size must be a positive multiple of 'groups', {}",
           to_string(weight.sizes()), groups);
  }
  Convolution sizes{input.size(0), groups, weight.size(1), weight.size(0) / groups, transposed, {}};
  if (transposed) std::swap(sizes.inputs, sizes.outputs);
  const std::int64_t channels = checked_sum(op, 0, sizes.inputs, groups);
  if (input.size(1) != channels) {
    refuse(op, "'weight' has shape {} and 'groups' is {}, so 'input' must have {} channels, but has shape {}",
           to_string(weight.sizes()), groups, channels, to_string(input.sizes()));
  }
  return sizes;
}

std::int64_t output_size(std::string_view op, const ConvolutionAxis& axis, std::int64_t reach) {
  const std::int64_t padded = checked_sum(op, axis.input, axis.padding, 2);
  if (reach > padded) {
    refuse(op, "the dilated kernel of 'weight' spans {} elements, but the padded 'input' has only {}", reach,
           padded);
  }
  return checked_sum(op, 1, checked_sum(op, padded, reach, -1) / axis.stride);
}

std::int64_t transposed_output_size(std::string_view op, const ConvolutionAxis& axis, std::int64_t reach,
                                    std::int64_t output_padding, bool is_empty) {
  if (!is_empty && output_padding >= std::max(axis.stride, axis.dilation)) {
    refuse(op, "'output_padding' is {}, but must be less than 'stride', {}, or 'dilation', {}",
           output_padding, axis.stride, axis.dilation);
  }
  const std::int64_t full =
      checked_sum(op, checked_sum(op, reach, axis.input - 1, axis.stride), output_padding);
  const std::int64_t size = checked_sum(op, full, axis.padding, -2);
  if (size < (is_empty ? 0 : 1)) {
    refuse(op, "'padding' takes {} elements off each end, but the result has only {}", axis.padding, full);
  }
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

Convolution checked_convolution(std::string_view op, const Tensor& input, const Tensor& weight,
                                OptionalTensor bias, IntList stride, IntList padding, IntList dilation,
                                bool transposed, IntList output_padding, std::int64_t groups) {
  check_tensors(op, input, weight);
  Convolution sizes = checked_channels(op, input, weight, transposed, groups);
  const std::int64_t channels = checked_sum(op, 0, sizes.outputs, groups);
  if (bias) {
    check_same_dtype(op, "input", input, "bias", *bias);
    if (bias->sizes() != IntList{channels}) {
      refuse(op, "'bias' must have shape [{}], for the output channels, not {}", channels,
             to_string(bias->sizes()));
    }
  }
  const std::size_t rank = weight.sizes().size() - 2;
  for (std::size_t i = 0; i < rank; ++i) {
    ConvolutionAxis& axis = sizes.axes[3 - rank + i];
    axis.input = input.sizes()[2 + i];
    axis.kernel = weight.sizes()[2 + i];
    axis.stride = setting(op, "stride", stride, i, rank, 1);
    axis.padding = setting(op, "padding", padding, i, rank, 0);
    axis.dilation = setting(op, "dilation", dilation, i, rank, 1);
    const std::int64_t extra = setting(op, "output_padding", output_padding, i, rank, 0);
    const std::int64_t reach = checked_sum(op, 1, axis.kernel - 1, axis.dilation);
    axis.output = transposed ? transposed_output_size(op, axis, reach, extra, input.numel() == 0)
                             : output_size(op, axis, reach);
  }
  return sizes;
}

Tensor convolution_result(const Convolution& sizes, const Tensor& input, const Tensor& weight) {
  return make_formatted_tensor("aten::convolution", result_shape(sizes, input), result_format(input, weight),
                               input.dtype(), input.device());
}

Convolution untransposed(Convolution sizes) {
  if (!std::exchange(sizes.transposed, false)) return sizes;
  std::swap(sizes.inputs, sizes.outputs);
  for (ConvolutionAxis& axis : sizes.axes) std::swap(axis.input, axis.output);
  return sizes;
}

Convolution checked_backward(const Tensor& grad_output, const Tensor& input, const Tensor& weight,
                             IntList stride, IntList padding, IntList dilation, bool transposed,
                             IntList output_padding, std::int64_t groups,
                             const std::vector<bool>& output_mask) {
  const Convolution sizes = checked_convolution(backward_op, input, weight, {}, stride, padding, dilation,
                                                transposed, output_padding, groups);
  check_same_dtype(backward_op, "input", input, "grad_output", grad_output);
  check_gradient_shape(backward_op, "grad_output", grad_output, result_shape(sizes, input));
  check_output_mask(backward_op, output_mask);
  return sizes;
}

ConvolutionGradients make_gradients(const Tensor& grad_output, const Tensor& input, const Tensor& weight,
                                    const std::vector<bool>& output_mask) {
  const auto make = [&](bool is_wanted, IntList shape) {
    const MemoryFormat format =
        is_wanted && shape.size() > 1 ? result_format(input, weight) : MemoryFormat::Contiguous;
    return make_formatted_tensor(backward_op, is_wanted ? shape : IntList{0}, format, input.dtype(),
                                 input.device());
  };
  return {make(output_mask[0], input.sizes()), make(output_mask[1], weight.sizes()),
          make(output_mask[2], {grad_output.size(1)})};
}

ConvolutionGradients meta::convolution_backward(const Tensor& grad_output, const Tensor& input,
                                                const Tensor& weight, std::optional<IntList> /*bias_sizes*/,
                                                IntList stride, IntList padding, IntList dilation,
                                                bool transposed, IntList output_padding, std::int64_t groups,
                                                const std::vector<bool>& output_mask) {
  checked_backward(grad_output, input, weight, stride, padding, dilation, transposed, output_padding, groups,
                   output_mask);
  return make_gradients(grad_output, input, weight, output_mask);
}

Tensor meta::convolution(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
                         IntList padding, IntList dilation, bool transposed, IntList output_padding,
                         std::int64_t groups) {
  return convolution_result(checked_convolution("aten::convolution", input, weight, bias, stride, padding,
                                                dilation, transposed, output_padding, groups),
                            input, weight);
}

}  // namespace opyard::kernels
