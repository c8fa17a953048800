#pragma once

// The plans of padding by an image's own pixels and of resizing, which say where each pixel comes from.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <opyard/kernel/element.h>

#include "kernels/plans/image_maps.h"

namespace opyard::kernels {

enum class EdgeMode : std::uint8_t { Reflect, Replicate };

/// One dimension that is padded. The defaults are those of a dimension that is absent.
struct PaddedAxis {
  EdgeMode mode = EdgeMode::Replicate;
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t before = 0;

  constexpr std::int64_t source(std::int64_t index) const {
    const std::int64_t position = index - before;
    if (mode == EdgeMode::Replicate) return std::clamp<std::int64_t>(position, 0, input - 1);
    if (position < 0) return -position;
    return position < input ? position : 2 * (input - 1) - position;
  }
};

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

struct PaddingPlan {
  std::int64_t spatial_dims;  ///< 1 or 2.
  PaddedAxis rows;
  PaddedAxis columns;
  TensorSpec result;
};

PaddingPlan plan_edge_padding(EdgeMode mode, std::int64_t spatial_dims, const Tensor& self, IntList padding);

enum class Interpolation : std::uint8_t { Nearest, Linear };

/// The size of a result, and the scales that replace the ratios of the sizes.
struct Resizing {
  Dims size;
  std::optional<double> scale_h;
  std::optional<double> scale_w;
};

/// From the arguments of a `.vec` overload.
Resizing checked_resizing(const Tensor& input, std::optional<IntList> output_size,
                          const std::optional<std::vector<double>>& scale_factors);

struct ResizePlan {
  Interpolation interpolation;
  ResizedAxis rows;
  ResizedAxis columns;
  TensorSpec result;
};

ResizePlan plan_resize(Interpolation interpolation, const Tensor& self, const Resizing& to,
                       bool align_corners = false);

class PaddingMap final : public ImageMap {
 public:
  PaddingMap(const Tensor& grad_output, const Tensor& self, const PaddingPlan& forward);

 private:
  Tap* add_taps(std::size_t axis, std::int64_t output, Tap* taps) const override;

  PaddedAxis rows_;
  PaddedAxis columns_;
};

template <EdgeMode Mode>
PaddingMap plan_padding_backward(const Tensor& grad_output, const Tensor& self, IntList padding) {
  return {grad_output, self, plan_edge_padding(Mode, 2, self, padding)};
}

class ResizeMap final : public ImageMap {
 public:
  ResizeMap(Interpolation interpolation, const Tensor& grad_output, IntList input_size, const Resizing& to,
            bool align_corners);

 private:
  Tap* add_taps(std::size_t axis, std::int64_t output, Tap* taps) const override;

  Interpolation interpolation_;
  ResizedAxis rows_{};
  ResizedAxis columns_{};
};

inline ResizeMap plan_nearest_backward(const Tensor& grad_output, IntList output_size, IntList input_size,
                                       std::optional<double> scales_h, std::optional<double> scales_w) {
  return {Interpolation::Nearest, grad_output, input_size, {Dims(output_size), scales_h, scales_w}, false};
}

inline ResizeMap plan_bilinear_backward(const Tensor& grad_output, IntList output_size, IntList input_size,
                                        bool align_corners, std::optional<double> scales_h,
                                        std::optional<double> scales_w) {
  return {
      Interpolation::Linear, grad_output, input_size, {Dims(output_size), scales_h, scales_w}, align_corners};
}

}  // namespace opyard::kernels
