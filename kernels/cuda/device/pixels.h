#pragma once

#include <opyard/kernel/broadcast.h>

#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/images.h"

namespace opyard::kernels::cuda {

/// One pixel of a result, and the channel of the input that it comes from.
template <class T>
struct Pixel {
  std::int64_t offset;  ///< In the result.
  std::int64_t slice;
  std::int64_t row;
  std::int64_t column;
  const T* channel;
  Extent strides;

  __device__ T input(std::int64_t y, std::int64_t x, std::int64_t z = 0) const {
    return channel[z * strides[0] + y * strides[1] + x * strides[2]];
  }
};

/// Sets each pixel of `out`, which has some, to `value(pixel)`. Both tensors may have any strides.
template <class T, class Value>
void launch_pixels(const Tensor& out, const Tensor& self, std::int64_t spatial_dims, const Value& value) {
  const std::size_t ndim = out.sizes().size();
  Dims channels = broadcast_strides(self, ndim);
  const Extent strides = extent_of(channels, spatial_dims);
  for (std::int64_t i = 1; i <= spatial_dims; ++i) channels[ndim - i] = 0;
  // A walk has no operand to spare for slices, so rows are counted through them.
  const std::int64_t rows_in_slice = spatial_dims == 3 ? out.size(-2) : 0;
  Dims rows(ndim, 0);
  Dims columns(ndim, 0);
  columns[ndim - 1] = 1;
  if (spatial_dims > 1) rows[ndim - 2] = 1;
  if (spatial_dims > 2) rows[ndim - 3] = rows_in_slice;
  const Walk walk(out.sizes(), {broadcast_strides(out, ndim), channels, rows, columns});
  T* const to = device_data<T>(out);
  const T* const from = device_data<T>(self);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<4>(i);
    const std::int64_t slice = rows_in_slice == 0 ? 0 : at.offsets[2] / rows_in_slice;
    to[at.offsets[0]] = value(Pixel<T>{at.offsets[0], slice, at.offsets[2] - slice * rows_in_slice,
                                       at.offsets[3], from + at.offsets[1], strides});
  });
}

}  // namespace opyard::kernels::cuda
