#include "kernels/cuda/device/pixels.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/resampling.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

struct EdgePadding {
  std::array<PaddedAxis, 3> axes;

  template <class T>
  __device__ T operator()(const Pixel<T>& pixel) const {
    return pixel.input(axes[1].source(pixel.row), axes[2].source(pixel.column), axes[0].source(pixel.slice));
  }
};

struct Nearest {
  std::array<ResizedAxis, 3> axes;

  template <class T>
  __device__ T operator()(const Pixel<T>& pixel) const {
    return pixel.input(axes[1].nearest(pixel.row), axes[2].nearest(pixel.column),
                       axes[0].nearest(pixel.slice));
  }
};

struct Bilinear {
  ResizedAxis rows;
  ResizedAxis columns;
  double row_unit;  ///< These two are for uint8.
  double column_unit;

  template <class T>
  __device__ T operator()(const Pixel<T>& pixel) const {
    if constexpr (std::integral<T>) {
      return blend(pixel, rows.fixed_point(pixel.row, row_unit),
                   columns.fixed_point(pixel.column, column_unit));
    } else {
      return blend(pixel, rows.linear<Computed<T>>(pixel.row), columns.linear<Computed<T>>(pixel.column));
    }
  }

 private:
  template <class T, class Real>
  __device__ static T blend(const Pixel<T>& pixel, const Blend<Real>& down, const Blend<Real>& across) {
    const auto mix = [](Real first, Real second, const Blend<Real>& by) {
      const Real mixed = first * by.first_weight + second * by.second_weight;
      return std::integral<T> ? rounded_to_byte(mixed) : mixed;
    };
    const auto row = [&](int64_t y) {
      return mix(convert<Real>(pixel.input(y, across.first)), convert<Real>(pixel.input(y, across.second)),
                 across);
    };
    return convert<T>(mix(row(down.first), row(down.second), down));
  }
};

}  // namespace

void run(const PaddingPlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  visit_opaque(out.dtype(),
               [&]<class T>() { launch_pixels<T>(out, self, plan.spatial_dims, EdgePadding{plan.axes}); });
}

// Of the operators that blend pixels, only `upsample_bilinear2d` has this fill.
void run(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  const ResizedAxis& rows = plan.axes[1];
  const ResizedAxis& columns = plan.axes[2];
  if (columns.picks_pixels()) {
    visit_opaque(out.dtype(), [&]<class T>() {
      if constexpr (sizeof(T) <= sizeof(double))
        launch_pixels<T>(out, self, plan.spatial_dims, Nearest{plan.axes});
    });
  } else if (self.dtype() == ScalarType::UInt8) {
    launch_pixels<std::uint8_t>(out, self, 2,
                                Bilinear{rows, columns, rows.fixed_point_unit(), columns.fixed_point_unit()});
  } else {
    visit_dtype<dtypes::floating>(
        self.dtype(), [&]<class T>() { launch_pixels<T>(out, self, 2, Bilinear{rows, columns, 0, 0}); });
  }
}

}  // namespace opyard::kernels::cuda
