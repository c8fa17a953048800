#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <opyard/kernel/dims.h>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::cuda {

/// The tensors of `y = convolution(x, w)`. Any one can be computed from the other two: `x` and `w` as the
/// gradients, given that of `y`. A transposed convolution computes `x`.
enum class Role : std::uint8_t { X, W, Y };

/// All that a plan depends on. The three tensors are dense.
struct ConvolutionProblem {
  Convolution sizes;  ///< Never transposed.
  Role result;
  ScalarType dtype;
  std::size_t spatial_dims;  ///< 2 or 3. cuDNN takes one dimension as a single row.
  bool channels_last;
  bool tf32;

  Dims shape(Role role) const;
  Dims strides(Role role) const;
  std::int64_t numel(Role role) const { return shape(role)[0] * strides(role)[0]; }
  /// One of the settings of each spatial dimension.
  Dims along_axes(std::int64_t ConvolutionAxis::* setting) const {
    return sizes.along(spatial_dims, setting);
  }
  /// Whether cuDNN can describe it.
  bool suits_cudnn() const;

  bool operator==(const ConvolutionProblem&) const = default;
};

/// The addresses of the tensors, by Role.
using ConvolutionData = std::array<void*, 3>;

}  // namespace opyard::kernels::cuda
