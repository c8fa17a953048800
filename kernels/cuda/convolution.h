#pragma once

#include "kernels/cuda/plans/convolution_problem.h"

namespace opyard::kernels::cuda {

/// For a problem that suits cuDNN. Returns false, having done nothing, if it has no engine for it.
bool convolve_with_cudnn(const ConvolutionProblem& problem, const ConvolutionData& data);

/// For any contiguous problem of int64, float32 or float64, with a thread for each element of the result.
void convolve_directly(const ConvolutionProblem& problem, const ConvolutionData& data);

}  // namespace opyard::kernels::cuda
