#pragma once

// The ways of convolving, among which convolution.cpp chooses.

#include <cstdint>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

/// What a way of convolving is given: the elements of tensors that are not empty, in a dtype that `gemm`
/// takes.
struct ConvolutionCall {
  Convolution sizes;
  ScalarType dtype;
  bool channels_last;  ///< Otherwise all are contiguous.
  void* out;
  void* input;
  void* weight;
  void* bias;  ///< Null if there is none.
};

/// For float32 that `has_modest_steps`, and is not transposed unless it `is_depthwise` and channels-last. It
/// packs the weights, and computes channels-last.
void convolve_packed(const ConvolutionCall& call);

/// For contiguous float32, if the share of its multiplications that are not wasted on padding is more than 0.
void convolve_shifted(const ConvolutionCall& call);
double useful_share_of_shifts(const Convolution& sizes);

/// For many small float32 images, in either layout, that `has_modest_steps`. Lanes hold different samples.
void convolve_across_samples(const ConvolutionCall& call);

/// For channels-last float32 that `has_modest_steps`, and is transposed or pointwise.
void convolve_windowed(const ConvolutionCall& call);

/// For float32 that `is_depthwise`.
void convolve_depthwise(const ConvolutionCall& call);

/// For bfloat16 of any strides. Returns false, and leaves `out` as it was, if the CPU cannot multiply pairs,
/// that would not gain, or it could lose a denormal.
bool convolve_by_pairs(const Convolution& sizes, const Tensor& out, const Tensor& input, const Tensor& weight,
                       OptionalTensor bias);

/// Whether it is a plain 3x3 convolution, with channels enough to gain by Winograd's method.
bool has_winograd_kernel(const Convolution& sizes);
/// Whether its images are large enough too.
bool has_winograd_images(const Convolution& sizes);
/// The 2x2 tiles of its result.
std::int64_t winograd_tiles(const Convolution& sizes);

/// For those, on contiguous float32 with a multiple of 16 input channels. Returns false if a result is not
/// finite: the method subtracts, so it can make NaN of an infinity, and `out` must then be computed again in
/// another way.
bool convolve_by_winograd(const ConvolutionCall& call);

/// Multiplies the weights by a matrix with a column for each position of the kernel. For contiguous tensors.
void convolve_unfolded(const ConvolutionCall& call);

/// Likewise sets `weight` to its gradient, given the input of a convolution that is not transposed, and in
/// `out` the gradient of its result.
void correlate_unfolded(const ConvolutionCall& call);

/// The same, for float32 that `has_modest_steps`. If it is pointwise, it must be channels-last.
void correlate_windowed(const ConvolutionCall& call);

/// The same, for float32 that `is_depthwise`, in either layout.
void correlate_depthwise(const ConvolutionCall& call);

}  // namespace opyard::kernels::cpu
