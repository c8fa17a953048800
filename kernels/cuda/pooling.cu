#include <limits>

#include "kernels/cuda/device/pixels.h"
#include "kernels/plans/pooling.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

/// It has a name, since nvcc takes no expression for a set as a template argument.
constexpr DtypeSet averaged_dtypes = dtypes::floating | ScalarType::Int64;

template <class T>
struct WindowMax {
  using Number = Computed<T>;

  Pooling pooling;
  int64_t* indices;  ///< Null, or with the same strides as the result.

  __device__ T operator()(const Pixel<T>& pixel) const {
    const auto& [back, down, across] = pooling.axes;
    const PoolSpan slices = back[pixel.slice];
    const PoolSpan rows = down[pixel.row];
    const PoolSpan columns = across[pixel.column];
    using Limits = std::numeric_limits<Number>;
    Number best = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
    int64_t where = (slices.start * down.input + rows.start) * across.input + columns.start;
    for (int64_t k = 0, z = slices.start; k < slices.count; ++k, z += back.dilation) {
      for (int64_t i = 0, y = rows.start; i < rows.count; ++i, y += down.dilation) {
        for (int64_t j = 0, x = columns.start; j < columns.count; ++j, x += across.dilation) {
          const auto number = convert<Number>(pixel.input(y, x, z));
          if (number > best || ScalarMath<Number>::is_nan(number)) {
            best = number;
            where = (z * down.input + y) * across.input + x;
          }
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

  __device__ T operator()(const Pixel<T>& pixel) const {
    const PoolSpan slices = pooling.axes[0][pixel.slice];
    const PoolSpan rows = pooling.axes[1][pixel.row];
    const PoolSpan columns = pooling.axes[2][pixel.column];
    auto total = M::zero();
    for (int64_t z = slices.start; z < slices.start + slices.count; ++z) {
      // A sum for each row keeps the error of a large window small.
      for (int64_t y = rows.start; y < rows.start + rows.count; ++y) {
        auto sum = M::zero();
        for (int64_t x = columns.start; x < columns.start + columns.count; ++x)
          sum = M::add(sum, convert<Computed<T>>(pixel.input(y, x, z)));
        total = M::add(total, sum);
      }
    }
    const int64_t divisor = pooling.divisor != 0 ? pooling.divisor : weight_of(slices, rows, columns.weight);
    return convert<T>(M::div(total, M::splat(divisor)));
  }
};

// NOLINTNEXTLINE(readability-non-const-parameter): its kernel writes there.
void find_maxima(const Pooling& pooling, const Tensor& self, const Tensor& out, int64_t* indices) {
  visit_dtype<dtypes::numeric>(out.dtype(), [&]<class T>() {
    launch_pixels<T>(out, self, pooling.spatial_dims, WindowMax<T>{pooling, indices});
  });
}

}  // namespace

void run(const PoolPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  if (plan.kind == PoolKind::Max) {
    find_maxima(plan.pooling, self, out, nullptr);
    return;
  }
  visit_dtype<averaged_dtypes>(out.dtype(), [&]<class T>() {
    launch_pixels<T>(out, self, plan.pooling.spatial_dims, WindowMean<T>{plan.pooling});
  });
}

// Its operators have no out= form, so both results have the strides of the plan.
void run(const IndexedPoolPlan& plan, const Tensor& self, const Tensor& out, const Tensor& indices) {
  if (out.numel() > 0) find_maxima(plan.pooling, self, out, device_data<int64_t>(indices));
}

}  // namespace opyard::kernels::cuda
