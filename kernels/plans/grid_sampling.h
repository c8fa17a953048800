#pragma once

// The plans of reading images at the points of a grid.

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/plans/images.h"

namespace opyard::kernels {

/// Both are numbered as in the schemas.
enum class GridInterpolation : std::uint8_t { Linear, Nearest, Cubic };
enum class GridPadding : std::uint8_t { Zeros, Border, Reflection };

/// How a coordinate of the grid becomes a position in pixels, along one axis.
struct GridAxis {
  std::int64_t size = 1;
  /// The position is `(coordinate + 1) * factor + mirror`.
  double factor = 0;
  /// Reflection is in the mirrors at `mirror` and `mirror + 2 * factor`.
  double mirror = 0;
  /// It is then kept within these. Beyond them the result would not change.
  double lowest = 0;
  double highest = 0;
};

/// For each pixel that a point reads along an axis, its weight as the coefficients of the powers 0 to 3 of
/// the fraction of the point's position.
using TapPolynomials = std::span<const double[4]>;

struct GridSampling {
  std::int64_t spatial_dims;
  GridInterpolation interpolation;
  GridPadding padding;
  TapPolynomials polynomials;
  std::array<GridAxis, 3> axes;  ///< In the order of a point's coordinates: the width comes first.
  std::int64_t points;           ///< For each image.
};

struct GridSamplePlan {
  GridSampling sampling;
  TensorSpec result;
};

GridSamplePlan plan_grid_sample(std::int64_t spatial_dims, const Tensor& input, const Tensor& grid,
                                std::int64_t interpolation_mode, std::int64_t padding_mode,
                                bool align_corners);

struct GridSampleBackwardPlan {
  GridSampling sampling;
  bool wants_input;
  TensorSpec
      results[2];  ///< The gradient of the input, of the shape [0] if it is not wanted, and of the grid.
};

GridSampleBackwardPlan plan_grid_sample_backward(const Tensor& grad_output, const Tensor& input,
                                                 const Tensor& grid, const GridSamplePlan& forward,
                                                 const std::vector<bool>& output_mask);

}  // namespace opyard::kernels
