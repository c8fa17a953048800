#pragma once

// The weights with which resizing blends the pixels of its input, along one axis.

#include <cstdint>

#include "kernels/plans/resampling.h"

namespace opyard::kernels {

/// The weights of the pixels -1 to 2 at a position from 0 to 1, each as the coefficients of its powers 0 to
/// 3. It is Keys' cubic with a = -0.75.
inline constexpr double cubic_coefficients[4][4] = {
    {0, -0.75, 1.5, -0.75}, {1, 0, -2.25, 1.25}, {0, 0.75, 1.5, -1.25}, {0, 0, -0.75, 0.75}};

/// Whether each pixel stays as it is.
constexpr bool is_identity(const ResizedAxis& axis) { return axis.output == axis.input && axis.scale == 0; }

/// The most taps that one position of the result has.
std::int64_t filter_width(const ResizedAxis& axis);

/// Lists the taps of the outputs `first` to `end`, in `room` for `filter_width` of each. The inputs of one
/// output are consecutive, and there may be none. `dtype` is that of the images, and decides how positions
/// are rounded.
std::span<Tap> list_filter_taps(const ResizedAxis& axis, ScalarType dtype, std::int64_t first,
                                std::int64_t end, Tap* room);

/// PyTorch blends uint8 in fixed point, with as many bits after the point as let every weight fit int16.
class FixedPoint {
 public:
  /// `taps` are all those of an axis.
  explicit FixedPoint(std::span<const Tap> taps);

  int bits() const { return bits_; }
  std::int16_t operator()(double weight) const;

 private:
  int bits_ = 0;
};

}  // namespace opyard::kernels
