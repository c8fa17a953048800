#pragma once

// The plans of convolutions and their gradients.

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// One spatial dimension of a convolution. The defaults are those of a dimension that is absent.
struct ConvolutionAxis {
  std::int64_t input = 1;
  std::int64_t kernel = 1;
  std::int64_t output = 1;
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;

  /// From the kernel's first element to its last.
  std::int64_t reach() const { return (kernel - 1) * dilation + 1; }
  /// Where in the input that element of the kernel lies, at that position.
  std::int64_t place(std::int64_t position, std::int64_t element) const {
    return position * stride - padding + element * dilation;
  }
  /// Whether a place is in the input, and not in the padding.
  bool holds(std::int64_t place) const {
    return static_cast<std::uint64_t>(place) < static_cast<std::uint64_t>(input);
  }
  bool operator==(const ConvolutionAxis&) const = default;
};

/// The sizes of a convolution whose arguments agree.
struct Convolution {
  std::int64_t batch;
  std::int64_t groups;
  std::int64_t inputs;   ///< The input channels of one group.
  std::int64_t outputs;  ///< The output channels of one group.
  bool transposed;
  std::array<ConvolutionAxis, 3> axes;  ///< Depth, height and width. Absent ones come first.

  /// The product over the axes of one of their sizes.
  constexpr std::int64_t volume(std::int64_t ConvolutionAxis::* size) const {
    return axes[0].*size * axes[1].*size * axes[2].*size;
  }
  /// Whether each position meets only the same position of the input.
  bool is_pointwise() const {
    for (const ConvolutionAxis& axis : axes) {
      if (axis.kernel != 1 || axis.stride != 1 || axis.padding != 0 || axis.input != axis.output)
        return false;
    }
    return true;
  }
  /// `setting`, a member or a function of an axis, for each of the last `rank` axes.
  template <class Setting>
  Dims along(std::size_t rank, const Setting& setting) const {
    Dims values;
    for (const ConvolutionAxis& axis : std::span(axes).last(rank))
      values.push_back(std::invoke(setting, axis));
    return values;
  }
  bool operator==(const Convolution&) const = default;
};

/// The convolution that a transposed one is the adjoint of, which has its input and result exchanged.
Convolution untransposed(Convolution sizes);

struct ConvolutionPlan {
  Convolution sizes;
  MemoryFormat format;  ///< Channels-last if the input or the weight is.
  TensorSpec result;
};

ConvolutionPlan plan_convolution(const Tensor& input, const Tensor& weight, OptionalTensor bias,
                                 IntList stride, IntList padding, IntList dilation, bool transposed,
                                 IntList output_padding, std::int64_t groups);

struct ConvolutionBackwardPlan {
  Convolution sizes;
  MemoryFormat format;
  /// The gradients of the input, the weight and the bias. One that is not wanted has the shape [0].
  TensorSpec results[3];
};

ConvolutionBackwardPlan plan_convolution_backward(const Tensor& grad_output, const Tensor& input,
                                                  const Tensor& weight, IntList stride, IntList padding,
                                                  IntList dilation, bool transposed, IntList output_padding,
                                                  std::int64_t groups, const std::vector<bool>& output_mask);

/// The dimensions over which the gradient of a bias sums that of the result.
inline Dims all_but_channels(const Tensor& grad_output) {
  Dims dims(1, 0);
  for (std::int64_t dim = 2; dim < grad_output.dim(); ++dim) dims.push_back(dim);
  return dims;
}

}  // namespace opyard::kernels
