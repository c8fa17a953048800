#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

Tensor convolution(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride,
                   IntList padding, IntList dilation, bool transposed, IntList output_padding,
                   std::int64_t groups);
ConvolutionGradients convolution_backward(const Tensor& grad_output, const Tensor& input,
                                          const Tensor& weight, std::optional<IntList> bias_sizes,
                                          IntList stride, IntList padding, IntList dilation, bool transposed,
                                          IntList output_padding, std::int64_t groups,
                                          const std::vector<bool>& output_mask);

/// Fills `out`, which has elements and is contiguous or channels-last, in the best of the ways below. It may
/// leave out the last positions that the input has room for.
void convolve(const Convolution& sizes, const Tensor& out, const Tensor& input, const Tensor& weight,
              OptionalTensor bias);

/// What a way of convolving is given. The tensors are not empty, and have a dtype that `gemm` takes. Each is
/// contiguous, or all are channels-last.
struct ConvolutionCall {
  Convolution sizes;
  Tensor out;
  Tensor input;
  Tensor weight;
  Tensor bias;  ///< Undefined if there is none.
};

/// For float32, and not transposed. Returns false if oneDNN has no fast and safe code for
/// it, or too little memory.
bool convolve_with_onednn(const ConvolutionCall& call);

/// Whether it is a plain 3x3 convolution, and large enough to gain by Winograd's method.
bool suits_winograd(const Convolution& sizes);

/// For those, on contiguous float32. Returns false if a result is not finite: the method subtracts, so it can
/// make NaN of an infinity, and `out` must then be computed again in another way.
bool convolve_by_winograd(const ConvolutionCall& call);

/// Multiplies the weights by a matrix with a column for each position of the kernel. For contiguous tensors.
void convolve_unfolded(const ConvolutionCall& call);

/// Likewise sets `weights` to their gradient, given the input of a convolution that is not transposed, and
/// the gradient of its result.
void correlate_unfolded(const Convolution& sizes, const Tensor& weights, const Tensor& images,
                        const Tensor& maps);

}  // namespace opyard::kernels::cpu
