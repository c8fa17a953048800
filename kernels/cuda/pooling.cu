#include <limits>

#include "kernels/cuda/device/pixels.h"
#include "kernels/cuda/pooling.h"
#include "kernels/plans/pooling.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

template <class T>
struct WindowMax {
  using Number = Computed<T>;

  Pooling pooling;
  int64_t* indices;  ///< May be null.

  __device__ T operator()(const Pixel<T>& pixel) const {
    const PoolSpan rows = pooling.rows[pixel.row];
    const PoolSpan columns = pooling.columns[pixel.column];
    using Limits = std::numeric_limits<Number>;
    Number best = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    int64_t where = rows.start * pooling.columns.input + columns.start;
    for (int64_t i = 0; i < rows.count; ++i) {
      const int64_t y = rows.start + i * pooling.rows.dilation;
      for (int64_t j = 0; j < columns.count; ++j) {
        const int64_t x = columns.start + j * pooling.columns.dilation;
        const auto number = convert<Number>(pixel.input(y, x));
        if (number > best || ScalarMath<Number>::is_nan(number)) {
          best = number;
          where = y * pooling.columns.input + x;
        }
      }
    }
    if (indices != nullptr) indices[pixel.offset] = where;
    return convert<T>(best);
  }
};

template <class T>
struct WindowMean {
  using M = ScalarMath<Computed<T>>;

  Pooling pooling;
  int64_t divisor;  ///< 0 for the size of the window.

  __device__ T operator()(const Pixel<T>& pixel) const {
    const PoolSpan rows = pooling.rows[pixel.row];
    const PoolSpan columns = pooling.columns[pixel.column];
    auto total = M::zero();
    // A sum for each row keeps the error of a large window small.
    for (int64_t y = rows.start; y < rows.start + rows.count; ++y) {
      auto sum = M::zero();
      for (int64_t x = columns.start; x < columns.start + columns.count; ++x) {
        sum = M::add(sum, convert<Computed<T>>(pixel.input(y, x)));
      }
      total = M::add(total, sum);
    }
    return convert<T>(M::div(total, M::splat(divisor != 0 ? divisor : rows.weight * columns.weight)));
  }
};

/// `indices` is filled too, if it is defined.
Tensor maxima(const Tensor& self, const Pooling& pooling, const Tensor& indices = {}) {
  Tensor out = make_pooled(self, pooling, self.dtype());
  if (out.numel() == 0) return out;
  auto* const places = indices.defined() ? device_data<int64_t>(indices) : nullptr;
  visit_dtype(out.dtype(), [&]<class T>() {
    if constexpr (!std::same_as<T, bool>) launch_pixels<T>(out, self, WindowMax<T>{pooling, places});
  });
  return out;
}

Tensor means(const Tensor& self, const Pooling& pooling, int64_t divisor = 0) {
  Tensor out = make_pooled(self, pooling, self.dtype());
  if (out.numel() == 0) return out;
  visit_dtype(out.dtype(), [&]<class T>() {
    if constexpr (!std::integral<T> || sizeof(T) == 8)
      launch_pixels<T>(out, self, WindowMean<T>{pooling, divisor});
  });
  return out;
}

}  // namespace

Tensor max_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, IntList dilation,
                  bool ceil_mode) {
  return maxima(self, max_pooling(self, {kernel_size, stride, padding, dilation, ceil_mode}));
}

std::tuple<Tensor, Tensor> max_pool2d_with_indices(const Tensor& self, IntList kernel_size, IntList stride,
                                                   IntList padding, IntList dilation, bool ceil_mode) {
  const Pooling pooling = max_pooling(self, {kernel_size, stride, padding, dilation, ceil_mode});
  const Tensor indices = make_pooled(self, pooling, ScalarType::Int64);
  return {maxima(self, pooling, indices), indices};
}

Tensor avg_pool2d(const Tensor& self, IntList kernel_size, IntList stride, IntList padding, bool ceil_mode,
                  bool count_include_pad, std::optional<int64_t> divisor_override) {
  return means(self,
               mean_pooling(self, 2, {kernel_size, stride, padding, {1}, ceil_mode, count_include_pad},
                            divisor_override),
               divisor_override.value_or(0));
}

Tensor adaptive_avg_pool2d(const Tensor& self, IntList output_size) {
  return means(self, adaptive_pooling(self, 2, output_size));
}

}  // namespace opyard::kernels::cuda
