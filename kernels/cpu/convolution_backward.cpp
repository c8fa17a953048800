#include <opyard/tensor/memory.h>

#include "kernels/composite/convolution.h"
#include "kernels/cpu/convolution.h"
#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

/// The convolution that takes the gradient of the result to that of the input.
Convolution adjoint(const Convolution& sizes) {
  Convolution other = sizes;
  other.transposed = true;
  other = untransposed(other);
  other.transposed = !sizes.transposed;
  return other;
}

}  // namespace

ConvolutionGradients convolution_backward(const Tensor& grad_output, const Tensor& input,
                                          const Tensor& weight, std::optional<IntList> bias_sizes,
                                          IntList stride, IntList padding, IntList dilation, bool transposed,
                                          IntList output_padding, std::int64_t groups,
                                          const std::vector<bool>& output_mask) {
  const Convolution sizes = checked_backward(grad_output, input, weight, stride, padding, dilation,
                                             transposed, output_padding, groups, output_mask);
  if (input.numel() == 0) {
    return composite::convolution_backward(grad_output, input, weight, bias_sizes, stride, padding, dilation,
                                           transposed, output_padding, groups, output_mask);
  }
  ConvolutionGradients gradients = make_gradients(grad_output, input, weight, output_mask);
  const auto& [of_input, of_weight, of_bias] = gradients;
  if (output_mask[0]) convolve(adjoint(sizes), of_input, grad_output, weight, {});
  if (output_mask[1]) {
    const ScalarType dtype = staging_dtype(input.dtype());
    const Tensor sums =
        of_weight.is_contiguous() ? staged_result(of_weight, dtype) : make_tensor(weight.sizes(), dtype);
    correlate_unfolded(untransposed(sizes), sums, staged_input(transposed ? grad_output : input, dtype),
                       staged_input(transposed ? input : grad_output, dtype));
    unstage(of_weight, sums);
  }
  if (output_mask[2]) composite::sum_by_channel(of_bias, grad_output);
  return gradients;
}

}  // namespace opyard::kernels::cpu
