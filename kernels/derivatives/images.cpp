#include "kernels/derivatives/images.h"

#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/grid_sampler_2d_backward.h>
#include <opyard/aten/ops/grid_sampler_3d_backward.h>
#include <opyard/aten/ops/reshape.h>

#include "kernels/composite/image_maps.h"
#include "kernels/plans/resampling.h"

namespace opyard::autograd {

Tensor at_pool_indices(const Tensor& images, const Tensor& indices, std::int64_t spatial_dims) {
  return reshape(gather(flatten(images, -spatial_dims), -1, flatten(indices, -spatial_dims)),
                 indices.sizes());
}

Tensor area_resizing_gradient(const Tensor& grad, IntList input_size, IntList output_size,
                              std::optional<double> scales_h, std::optional<double> scales_w) {
  const kernels::ResizeMap map(kernels::Interpolation::Area, 2, grad, input_size,
                               {output_size, {scales_h, scales_w}});
  return kernels::composite::image_adjoint(map, grad);
}

Gradients grid_sampler_gradients(const RecordedCall& call, const Tensor& input, const Tensor& grid) {
  const auto interpolation = call.arg<std::int64_t>("interpolation_mode");
  const auto padding = call.arg<std::int64_t>("padding_mode");
  const bool corners = call.arg<bool>("align_corners");
  const std::vector<bool> wanted{call.needs("input"), call.needs("grid")};
  return input.dim() == 4
             ? grid_sampler_2d_backward(call.grad(), input, grid, interpolation, padding, corners, wanted)
             : grid_sampler_3d_backward(call.grad(), input, grid, interpolation, padding, corners, wanted);
}

}  // namespace opyard::autograd
