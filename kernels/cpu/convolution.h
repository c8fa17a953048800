#pragma once

// The ways of convolving, among which convolution.cpp chooses.

#include <cstdint>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::cpu {

/// What a way of convolving is given: the elements of tensors that are not empty, in a dtype that `gemm`
/// takes.
struct ConvolutionCall {
  Convolution sizes;
  std::int64_t spatial_dims;
  ScalarType dtype;
  bool channels_last;  ///< Otherwise all are contiguous.
  void* out;
  void* input;
  void* weight;
  void* bias;  ///< Null if there is none.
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

/// Likewise sets `weight` to its gradient, given the input of a convolution that is not transposed, and in
/// `out` the gradient of its result.
void correlate_unfolded(const ConvolutionCall& call);

}  // namespace opyard::kernels::cpu
