// The poolings that are special cases of others.

#include "kernels/plans/pooling.h"

#include <aten/kernels/max_pooling.h>
#include <aten/kernels/pooling.h>
#include <opyard/aten/ops/_adaptive_avg_pool2d.h>
#include <opyard/aten/ops/_adaptive_avg_pool3d.h>
#include <opyard/aten/ops/adaptive_avg_pool2d.h>
#include <opyard/aten/ops/adaptive_max_pool2d.h>
#include <opyard/aten/ops/avg_pool2d.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/max_pool2d.h>
#include <opyard/aten/ops/max_pool2d_with_indices.h>
#include <opyard/aten/ops/max_pool3d_with_indices.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/zeros.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

std::tuple<Tensor, Tensor> without_single_rows(const std::tuple<Tensor, Tensor>& maxima) {
  return {opyard::squeeze(std::get<0>(maxima), -2), opyard::squeeze(std::get<1>(maxima), -2)};
}

Tensor unpooled(std::int64_t spatial_dims, const Tensor& self, const Tensor& indices, IntList output_size) {
  const TensorSpec spec = checked_unpooling(spatial_dims, self, indices, output_size);
  const Tensor values = opyard::flatten(self, -spatial_dims);
  const Tensor positions = opyard::flatten(indices, -spatial_dims);
  const std::int64_t area = count_of(output_size);
  Dims sizes(values.sizes());
  sizes[sizes.size() - 1] = area;
  const Tensor planes = opyard::zeros(sizes, {self.dtype(), self.device()});
  try {
    opyard::scatter_(planes, -1, positions, values);
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("each element of 'indices' must be from 0 to {}.\n  {}", area - 1, error.what());
  }
  return opyard::contiguous(opyard::view(planes, spec.sizes),
                            spec.strides.empty() ? MemoryFormat::Contiguous : MemoryFormat::ChannelsLast);
}

}  // namespace

Tensor max_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  return std::get<0>(
      opyard::max_pool2d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode));
}

Tensor max_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  check_dtype("self", self.dtype(), dtypes::floating | ScalarType::Int64);
  const PoolAxis axis =
      plan_max_pool(1, self, {kernel_size, stride, padding, dilation, ceil_mode}).pooling.axes[2];
  const Tensor rows = opyard::max_pool2d(opyard::unsqueeze(self, -2), {1, axis.kernel}, {1, axis.stride},
                                         {0, axis.padding}, {1, axis.dilation}, ceil_mode);
  return opyard::contiguous(opyard::squeeze(rows, -2));
}

Tensor avg_pool1d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad) {
  const PoolAxis axis =
      plan_avg_pool<1>(self, kernel_size, stride, padding, ceil_mode, count_include_pad).pooling.axes[2];
  const Tensor rows = opyard::avg_pool2d(opyard::unsqueeze(self, -2), {1, axis.kernel}, {1, axis.stride},
                                         {0, axis.padding}, ceil_mode, count_include_pad);
  return opyard::squeeze(rows, -2);
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size) {
  if (is_global_pool(2, self, output_size)) return opyard::mean(self, {-2, -1}, /*keepdim=*/true);
  return opyard::_adaptive_avg_pool2d(self, output_size);
}

Tensor adaptive_avg_pool1d(const Tensor& self, IntList output_size) {
  const PoolAxis axis = plan_adaptive_pool(1, self, output_size).pooling.axes[2];
  return opyard::squeeze(opyard::adaptive_avg_pool2d(opyard::unsqueeze(self, -2), {1, axis.output}), -2);
}

Tensor adaptive_avg_pool3d(const Tensor& self, IntList output_size) {
  if (is_global_pool(3, self, output_size)) return opyard::mean(self, {-3, -2, -1}, /*keepdim=*/true);
  return opyard::_adaptive_avg_pool3d(self, output_size);
}

Tensor max_pool3d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  return std::get<0>(
      opyard::max_pool3d_with_indices(self, kernel_size, stride, padding, dilation, ceil_mode));
}

std::tuple<Tensor, Tensor> max_pool1d_with_indices(const Tensor& self, IntList kernel_size, IntList stride,
                                                   IntList padding, IntList dilation, bool ceil_mode) {
  const PoolAxis axis =
      plan_max_pool(1, self, {kernel_size, stride, padding, dilation, ceil_mode}).pooling.axes[2];
  return without_single_rows(opyard::max_pool2d_with_indices(opyard::unsqueeze(self, -2), {1, axis.kernel},
                                                             {1, axis.stride}, {0, axis.padding},
                                                             {1, axis.dilation}, ceil_mode));
}

std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self, IntList output_size) {
  const PoolAxis axis = plan_adaptive_pool(1, self, output_size).pooling.axes[2];
  return without_single_rows(opyard::adaptive_max_pool2d(opyard::unsqueeze(self, -2), {1, axis.output}));
}

Tensor max_unpool2d(const Tensor& self, const Tensor& indices, IntList output_size) {
  return unpooled(2, self, indices, output_size);
}

Tensor max_unpool3d(const Tensor& self, const Tensor& indices, IntList output_size, IntList stride,
                    IntList padding) {
  check_count("stride", stride, 3);
  check_count("padding", padding, 3);
  OPYARD_CHECK(std::ranges::min(stride) > 0, "'stride' is {}, but must be positive", stride);
  return unpooled(3, self, indices, output_size);
}

}  // namespace opyard::kernels::composite
