#include "kernels/cuda/device/pixels.h"
#include "kernels/cuda/resampling.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/resampling.h"

namespace opyard::kernels::cuda {
namespace {

using std::int64_t;

struct EdgePadding {
  EdgeMode mode;
  int64_t top;
  int64_t left;
  int64_t height;
  int64_t width;

  template <class T>
  __device__ T operator()(const Pixel<T>& pixel) const {
    return pixel.input(padded_source(mode, pixel.row - top, height),
                       padded_source(mode, pixel.column - left, width));
  }
};

struct Nearest {
  ResizedAxis rows;
  ResizedAxis columns;

  template <class T>
  __device__ T operator()(const Pixel<T>& pixel) const {
    return pixel.input(rows.nearest(pixel.row), columns.nearest(pixel.column));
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

template <class Source>
Tensor remapped(Tensor out, const Tensor& self, const Source& source) {
  if (out.numel() > 0) visit_opaque(out.dtype(), [&]<class T>() { launch_pixels<T>(out, self, source); });
  return out;
}

Tensor padded(Tensor out, const Tensor& self, IntList padding, EdgeMode mode) {
  return remapped(std::move(out), self,
                  EdgePadding{mode, padding[2], padding[0], self.size(-2), self.size(-1)});
}

}  // namespace

Tensor reflection_pad2d(const Tensor& self, IntList padding) {
  return padded(meta::reflection_pad2d(self, padding), self, padding, EdgeMode::Reflect);
}

Tensor replication_pad2d(const Tensor& self, IntList padding) {
  return padded(meta::replication_pad2d(self, padding), self, padding, EdgeMode::Replicate);
}

Tensor upsample_nearest2d(const Tensor& self, IntList output_size, std::optional<double> scales_h,
                          std::optional<double> scales_w) {
  const Tensor out = meta::upsample_nearest2d(self, output_size, scales_h, scales_w);
  return remapped(out, self,
                  Nearest{{self.size(2), out.size(2), scales_h}, {self.size(3), out.size(3), scales_w}});
}

Tensor upsample_bilinear2d(const Tensor& self, IntList output_size, bool align_corners,
                           std::optional<double> scales_h, std::optional<double> scales_w) {
  Tensor out = meta::upsample_bilinear2d(self, output_size, align_corners, scales_h, scales_w);
  if (out.numel() == 0) return out;
  const ResizedAxis rows{self.size(2), out.size(2), scales_h, align_corners};
  const ResizedAxis columns{self.size(3), out.size(3), scales_w, align_corners};
  if (self.dtype() == ScalarType::UInt8) {
    launch_pixels<std::uint8_t>(out, self,
                                Bilinear{rows, columns, rows.fixed_point_unit(), columns.fixed_point_unit()});
  } else {
    visit_dtype<dtypes::floating>(
        self.dtype(), [&]<class T>() { launch_pixels<T>(out, self, Bilinear{rows, columns, 0, 0}); });
  }
  return out;
}

}  // namespace opyard::kernels::cuda
