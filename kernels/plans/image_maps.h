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
  /// Lists the taps of an axis, in the order of their outputs. `room` holds
  /// `max_taps[axis]` for each of those.
  std::span<Tap> list_taps(std::size_t axis, std::int64_t outputs, Tap* room) const {
    Tap* end = room;
    for (std::int64_t output = 0; output < outputs; ++output) end = add_taps(axis, output, end);
    return {room, end};
  }

  TensorSpec result;  ///< The gradient of the input.
  std::int64_t spatial_dims = 2;
  Extent max_taps{1, 1, 1};

 protected:
  ~ImageMap() = default;

 private:
  /// Writes the taps of one position, and returns their end.
  virtual Tap* add_taps(std::size_t axis, std::int64_t output, Tap* taps) const = 0;
};

}  // namespace opyard::kernels
