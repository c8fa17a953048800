#pragma once

// Pooling by means, resizing and padding are linear, and work on each spatial dimension separately. So one
// description serves them all, and the gradient of each is the adjoint of that.

#include <cstdint>
#include <span>

#include "kernels/plans/images.h"

namespace opyard::kernels {

/// Along one axis, the position `output` of the result gains `weight` times the position `input`.
struct Tap {
  std::int64_t output;
  std::int64_t input;
  double weight;
};

/// The plan of such a backward operator. Its axes are those of an Extent.
class ImageMap {
 public:
  /// Lists the taps of the outputs `first` to `end` of an axis, in their order. `room` holds `max_taps[axis]`
  /// for each of those.
  virtual std::span<Tap> list_taps(std::size_t axis, std::int64_t first, std::int64_t end,
                                   Tap* room) const = 0;

  TensorSpec result;  ///< The gradient of the input.
  std::int64_t spatial_dims = 2;
  Extent max_taps{1, 1, 1};

 protected:
  ~ImageMap() = default;
};

}  // namespace opyard::kernels
