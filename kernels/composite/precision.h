#pragma once

// Composite kernels widen half dtypes first and round once at the end, so that no sum overflows or stalls.

#include <algorithm>
#include <cmath>

#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/floor.h>
#include <opyard/aten/ops/log2.h>
#include <opyard/aten/ops/maximum.h>
#include <opyard/aten/ops/neg.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/element.h>

namespace opyard::kernels::composite {

/// Makes no call that would change nothing, since each shows in a trace.
inline Tensor as(const Tensor& tensor, ScalarType dtype) {
  return tensor.dtype() == dtype ? tensor : opyard::to(tensor, dtype);
}

inline Tensor widened(const Tensor& tensor) { return as(tensor, computed_dtype(tensor.dtype())); }

/// Whether the squares of its elements can leave the range of their computed dtype.
inline bool needs_scale(const Tensor& tensor) {
  return tensor.dtype() != ScalarType::Float16 && tensor.numel() > 0;
}

/// For each line of `x` along `dims`, the power of two that brings its largest magnitude, or `least` if that
/// is larger, near 1. Multiplying by it is exact, and it has no gradient.
inline Tensor unit_scale(const Tensor& x, IntList dims, double least) {
  const Tensor constant = opyard::detach(x);
  const Tensor peak = opyard::maximum(opyard::amax(constant, dims, /*keepdim=*/true),
                                      opyard::neg(opyard::amin(constant, dims, /*keepdim=*/true)));
  const double limit = x.dtype() == ScalarType::Float64 ? 1022 : 126;
  const double lowest = std::clamp(std::floor(std::log2(least)), -limit, limit);
  return opyard::pow(0.5, opyard::clamp(opyard::floor(opyard::log2(peak)), lowest, limit));
}

/// A result with the strides of a new tensor, whatever those of the inputs were.
inline Tensor packed(const Tensor& tensor, IntList sizes, ScalarType dtype) {
  return opyard::view(opyard::contiguous(as(tensor, dtype)), sizes);
}

}  // namespace opyard::kernels::composite
