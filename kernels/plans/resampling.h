#pragma once

// The plans of padding by an image's own pixels and of resizing, which say where each pixel comes from.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include <opyard/kernel/element.h>

#include "kernels/plans/image_maps.h"

namespace opyard::kernels {

enum class EdgeMode : std::uint8_t { Reflect, Replicate, Circular };

/// One dimension that is padded. The defaults are those of a dimension that is absent.
struct PaddedAxis {
  EdgeMode mode = EdgeMode::Replicate;
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t before = 0;

  constexpr std::int64_t source(std::int64_t index) const {
    const std::int64_t position = index - before;
    if (mode == EdgeMode::Replicate) return std::clamp<std::int64_t>(position, 0, input - 1);
    if (mode == EdgeMode::Circular) {
      // Only what is not cut off comes round again.
      const std::int64_t first = std::max<std::int64_t>(-before, 0);
      const std::int64_t end = std::min(input, output - before);
      return position + (position < first ? end - first : position < end ? 0 : first - end);
    }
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

enum class Interpolation : std::uint8_t {
  Nearest,
  NearestExact,  ///< By the centres of the pixels, where Nearest goes by their corners.
  Linear,
  Cubic,
  AntialiasedLinear,
  AntialiasedCubic,
  AntialiasedLanczos,
  Area,
  CoarseArea,  ///< What Area becomes if some dimension grows: it blends at most two pixels.
};

/// One dimension that is resized. Positions are rounded as PyTorch rounds them, since that decides pixels.
/// The defaults are those of a dimension that is absent.
struct ResizedAxis {
  Interpolation interpolation = Interpolation::Nearest;
  std::int64_t input = 1;
  std::int64_t output = 1;
  double scale = 0;  ///< If positive, it replaces `output / input`.
  bool align_corners = false;

  constexpr bool picks_pixels() const { return interpolation <= Interpolation::NearestExact; }

  constexpr std::int64_t nearest(std::int64_t index) const {
    if (scale == 0 && output == input) return index;
    if (scale == 0 && output == 2 * input) return index / 2;
    if (interpolation == Interpolation::Nearest)
      return floor_within(static_cast<float>(index) * ratio<float>());
    const auto centre = static_cast<float>((static_cast<double>(index) + 0.5) * ratio<float>() - 0.5);
    return floor_within(centre + 0.5F);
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

  /// The distance in the input between two pixels of the result.
  template <class Real>
  constexpr Real ratio() const {
    if (align_corners) return output > 1 ? static_cast<Real>(input - 1) / static_cast<Real>(output - 1) : 0;
    // A ratio stays finite, or 0 times it would be NaN.
    if (scale > 0) return static_cast<Real>(std::min(1 / scale, 0x1p63));
    return static_cast<Real>(input) / static_cast<Real>(output);
  }

 private:
  constexpr std::int64_t floor_within(double position) const {
    return position < static_cast<double>(input - 1) ? static_cast<std::int64_t>(position) : input - 1;
  }
};

struct PaddingPlan {
  std::int64_t spatial_dims;
  std::array<PaddedAxis, 3> axes;  ///< Those of an Extent.
  TensorSpec result;
};

PaddingPlan plan_edge_padding(EdgeMode mode, std::int64_t spatial_dims, const Tensor& self, IntList padding);
PaddingPlan plan_circular_padding(const Tensor& self, IntList pad);

/// The size of a result, and for each of its spatial dimensions the scale that replaces the ratio of the
/// sizes.
struct Resizing {
  Resizing(IntList output_size, std::initializer_list<std::optional<double>> given) : size(output_size) {
    std::ranges::copy(given, scales.begin());
  }

  Dims size;
  std::array<std::optional<double>, 3> scales;
};

/// From the arguments of a `.vec` overload.
Resizing checked_resizing(std::int64_t spatial_dims, const Tensor& input, std::optional<IntList> output_size,
                          const std::optional<std::vector<double>>& scale_factors);

struct ResizePlan {
  std::int64_t spatial_dims;
  std::array<ResizedAxis, 3> axes;  ///< Those of an Extent.
  TensorSpec result;
};

ResizePlan plan_resize(Interpolation interpolation, std::int64_t spatial_dims, const Tensor& self,
                       const Resizing& to, bool align_corners = false);

class PaddingMap final : public ImageMap {
 public:
  PaddingMap(EdgeMode mode, std::int64_t dims, const Tensor& grad_output, const Tensor& self,
             IntList padding);

  std::span<Tap> list_taps(std::size_t axis, std::int64_t first, std::int64_t end, Tap* room) const override;

 private:
  std::array<PaddedAxis, 3> axes_;
};

class ResizeMap final : public ImageMap {
 public:
  ResizeMap(Interpolation interpolation, std::int64_t dims, const Tensor& grad_output, IntList input_size,
            const Resizing& to, bool align_corners = false);

  std::span<Tap> list_taps(std::size_t axis, std::int64_t first, std::int64_t end, Tap* room) const override;

 private:
  std::array<ResizedAxis, 3> axes_;
};

}  // namespace opyard::kernels
