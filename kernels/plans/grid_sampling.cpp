#include "kernels/plans/grid_sampling.h"

#include <algorithm>

#include "kernels/plans/filters.h"
#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {

GridSamplePlan plan_grid_sample(std::int64_t spatial_dims, const Tensor& input, const Tensor& grid,
                                std::int64_t interpolation_mode, std::int64_t padding_mode,
                                bool align_corners) {
  OPYARD_CHECK(interpolation_mode >= 0 && interpolation_mode <= 2,
               "'interpolation_mode' is {}, but must be 0 (linear), 1 (nearest) or 2 (cubic)",
               interpolation_mode);
  OPYARD_CHECK(padding_mode >= 0 && padding_mode <= 2,
               "'padding_mode' is {}, but must be 0 (zeros), 1 (border) or 2 (reflection)", padding_mode);
  const std::string_view names = spatial_dims == 2 ? "height, width" : "depth, height, width";
  OPYARD_CHECK(input.dim() == spatial_dims + 2 && std::ranges::count(input.sizes().subspan(2), 0) == 0,
               "'input' has shape {}, but must be [batch, channels, {}], with images that are not empty",
               input.sizes(), names);
  OPYARD_CHECK(grid.dim() == input.dim() && grid.size(0) == input.size(0) && grid.size(-1) == spatial_dims,
               "'grid' has shape {}, but must be [{}, {}, {}]", grid.sizes(), input.size(0), names,
               spatial_dims);
  check_dtype("input", input.dtype(), dtypes::floating);
  check_same_dtype("input", input, "grid", grid);

  const IntList extent = grid.sizes().subspan(1, spatial_dims);
  static constexpr double linear[2][4] = {{1, -1}, {0, 1}};
  static constexpr double nearest[1][4] = {{1}};
  const TapPolynomials polynomials[] = {linear, nearest, cubic_coefficients};
  GridSampling sampling{spatial_dims,
                        static_cast<GridInterpolation>(interpolation_mode),
                        static_cast<GridPadding>(padding_mode),
                        polynomials[interpolation_mode],
                        {},
                        count_of(extent)};
  // A cubic reaches two pixels far, and its padding applies to each pixel that it reads, not to the position.
  const bool clips =
      sampling.padding != GridPadding::Zeros && sampling.interpolation != GridInterpolation::Cubic;
  const double margin = clips ? 0 : 3;
  for (std::int64_t i = 0; i < spatial_dims; ++i) {
    const std::int64_t size = input.size(-1 - i);
    const auto last = static_cast<double>(size - 1);
    sampling.axes[i] = {size, (align_corners ? last : last + 1) / 2, align_corners ? 0 : -0.5, 0 - margin,
                        last + margin};
  }
  return {sampling,
          images_like(input, spatial_dims, extent_of(extent, spatial_dims), ImageLayout::Contiguous)};
}

GridSampleBackwardPlan plan_grid_sample_backward(const Tensor& grad_output, const Tensor& input,
                                                 const Tensor& grid, const GridSamplePlan& forward,
                                                 const std::vector<bool>& output_mask) {
  OPYARD_CHECK(output_mask.size() == 2, "'output_mask' must hold 2 values, not {}", output_mask.size());
  check_gradient_shape("grad_output", grad_output, forward.result.sizes);
  check_same_dtype("input", input, "grad_output", grad_output);
  const Dims none(1, 0);
  return {forward.sampling,
          output_mask[0],
          {{output_mask[0] ? input.sizes() : IntList(none), input.dtype(), input.device()},
           {grid.sizes(), grid.dtype(), grid.device()}}};
}

}  // namespace opyard::kernels
