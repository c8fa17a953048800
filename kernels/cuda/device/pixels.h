#pragma once

#include <opyard/kernel/broadcast.h>

#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/plans/walk.h"

namespace opyard::kernels::cuda {

/// One pixel of a result, and the plane of the input that it comes from.
template <class T>
struct Pixel {
  std::int64_t offset;  ///< In the result.
  std::int64_t row;
  std::int64_t column;
  const T* plane;
  std::int64_t row_stride;
  std::int64_t column_stride;

  __device__ T input(std::int64_t y, std::int64_t x) const {
    return plane[y * row_stride + x * column_stride];
  }
};

/// Sets each pixel of `out`, which has some, to `value(pixel)`. Both tensors may have any strides.
template <class T, class Value>
void launch_pixels(const Tensor& out, const Tensor& self, const Value& value) {
  const std::size_t ndim = out.sizes().size();
  Dims planes = broadcast_strides(self, ndim);
  Dims rows(ndim, 0);
  Dims columns(ndim, 0);
  planes[ndim - 2] = planes[ndim - 1] = 0;
  rows[ndim - 2] = columns[ndim - 1] = 1;
  const Walk walk(out.sizes(), {broadcast_strides(out, ndim), planes, rows, columns});
  T* const to = device_data<T>(out);
  const T* const from = device_data<T>(self);
  const std::int64_t row_stride = self.stride(-2);
  const std::int64_t column_stride = self.stride(-1);
  launch_each(walk.size(), [=] __device__(std::int64_t i) {
    const Place at = walk.at<4>(i);
    to[at.offsets[0]] = value(Pixel<T>{at.offsets[0], at.offsets[2], at.offsets[3], from + at.offsets[1],
                                       row_stride, column_stride});
  });
}

}  // namespace opyard::kernels::cuda
