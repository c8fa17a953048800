#pragma once

// The gradients of pooling, resizing and sampling.

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

/// The elements of each channel of `images` at the `indices` of a max pooling.
Tensor at_pool_indices(const Tensor& images, const Tensor& indices, std::int64_t spatial_dims);

/// That of `_upsample_inter_area2d`, which has no backward operator.
Tensor area_resizing_gradient(const Tensor& grad, IntList input_size, IntList output_size,
                              std::optional<double> scales_h, std::optional<double> scales_w);

/// Those of the input and the grid of `grid_sampler_2d` or `grid_sampler_3d`.
Gradients grid_sampler_gradients(const RecordedCall& call, const Tensor& input, const Tensor& grid);

}  // namespace opyard::autograd
