#pragma once

// Rules of padding by an image's own pixels and of resizing, and where each pixel of a result comes from. All
// throw ArgumentError.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include <opyard/tensor/tensor.h>

#include "kernels/plans/scalar_math.h"

namespace opyard::kernels {

enum class EdgeMode : std::uint8_t { Reflect, Replicate };

void check_edge_padding(const Tensor& self, std::int64_t spatial_dims, IntList padding, EdgeMode mode);

/// The size of the spatial dimension that is `from_end` before the last.
std::int64_t padded_size(const Tensor& self, IntList padding, std::int64_t from_end);

/// The position within a dimension of this size that stands for `position`, which may be outside.
constexpr std::int64_t padded_source(EdgeMode mode, std::int64_t position, std::int64_t size) {
  if (mode == EdgeMode::Replicate) return std::clamp<std::int64_t>(position, 0, size - 1);
  if (position < 0) return -position;
  return position < size ? position : 2 * (size - 1) - position;
}

/// Two neighbours in the input, and their weights.
template <class Real>
struct Blend {
  std::int64_t first;
  std::int64_t second;
  Real first_weight;
  Real second_weight;
};

/// Rounds half up, within the range of uint8.
template <class Real>
constexpr Real rounded_to_byte(Real value) {
  return static_cast<Real>(std::min(static_cast<int>(value + Real{0.5}), 255));
}

/// One dimension that is resized. Positions are rounded as PyTorch rounds them, since that decides pixels.
struct ResizedAxis {
  std::int64_t input;
  std::int64_t output;
  std::optional<double> scale;
  bool align_corners = false;

  constexpr std::int64_t nearest(std::int64_t index) const {
    if (output == input) return index;
    if (output == 2 * input) return index / 2;
    return floor_within(static_cast<float>(index) * ratio<float>());
  }

  template <class Real>
  constexpr Blend<Real> linear(std::int64_t index) const {
    if (output == input) return {index, index, 1, 0};
    const auto at = static_cast<Real>(index);
    const Real position =
        align_corners ? ratio<Real>() * at : std::max<Real>(ratio<Real>() * (at + Real{0.5}) - Real{0.5}, 0);
    const std::int64_t first = floor_within(position);
    const Real weight = std::clamp<Real>(position - static_cast<Real>(first), 0, 1);
    return {first, std::min(first + 1, input - 1), 1 - weight, weight};
  }

  /// PyTorch blends uint8 in fixed point, with as many bits as let the largest weight fit int16. This is
  /// its 1.
  double fixed_point_unit() const;

  /// With these weights, every product and sum of bytes is exact in float.
  OPYARD_HOST_DEVICE Blend<float> fixed_point(std::int64_t index, double unit) const {
    const Blend<double> exact = linear<double>(index);
    if (exact.first == exact.second) return {exact.first, exact.second, 1, 0};
    const auto fixed = [unit](double weight) { return static_cast<float>(std::round(weight * unit) / unit); };
    return {exact.first, exact.second, fixed(exact.first_weight), fixed(exact.second_weight)};
  }

 private:
  template <class Real>
  constexpr Real ratio() const {
    if (align_corners) return output > 1 ? static_cast<Real>(input - 1) / static_cast<Real>(output - 1) : 0;
    // A ratio stays finite, or 0 times it would be NaN.
    if (scale > 0) return static_cast<Real>(std::min(1 / *scale, 0x1p63));
    return static_cast<Real>(input) / static_cast<Real>(output);
  }

  constexpr std::int64_t floor_within(double position) const {
    return position < static_cast<double>(input - 1) ? static_cast<std::int64_t>(position) : input - 1;
  }
};

/// Refuses `self` unless it is a batch of images that can be resized.
void check_resizable(const Tensor& self);

namespace meta {

Tensor reflection_pad2d(const Tensor& self, IntList padding);
Tensor replication_pad2d(const Tensor& self, IntList padding);
Tensor upsample_nearest2d(const Tensor& self, IntList output_size, std::optional<double> scales_h,
                          std::optional<double> scales_w);
Tensor upsample_bilinear2d(const Tensor& self, IntList output_size, bool align_corners,
                           std::optional<double> scales_h, std::optional<double> scales_w);

}  // namespace meta
}  // namespace opyard::kernels
