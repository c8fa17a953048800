#pragma once

// Pooling by means, resizing and padding are linear, and work on rows and columns apart. So one description
// serves them all, and the gradient of each is the adjoint of that.

#include <cstdint>
#include <optional>
#include <vector>

#include <opyard/kernel/dims.h>

#include "kernels/plans/resampling.h"

namespace opyard::kernels {

/// Along one dimension, the position `output` of the result gains `weight` times the position `input`.
struct Tap {
  std::int64_t output;
  std::int64_t input;
  double weight;
};

/// Taps are in the order of their outputs. There are none if either side has no element.
struct ImageMap {
  Dims input_sizes;
  MemoryFormat format;  ///< Of the gradient of the input.
  std::vector<Tap> rows = {};
  std::vector<Tap> columns = {};
};

// These take the arguments of a backward operator, and throw ArgumentError.

ImageMap mean_pooling_map(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                          IntList padding, bool ceil_mode, bool count_include_pad,
                          std::optional<std::int64_t> divisor_override);
ImageMap adaptive_pooling_map(const Tensor& grad_output, const Tensor& self);
ImageMap nearest_map(const Tensor& grad_output, IntList output_size, IntList input_size,
                     std::optional<double> scales_h, std::optional<double> scales_w);
ImageMap bilinear_map(const Tensor& grad_output, IntList output_size, IntList input_size, bool align_corners,
                      std::optional<double> scales_h, std::optional<double> scales_w);
ImageMap padding_map(const Tensor& grad_output, const Tensor& self, IntList padding, EdgeMode mode);

/// The backward kernels, given a backend's adjoint.
template <Tensor (*Adjoint)(const Tensor& grad_output, const ImageMap& map)>
struct Adjoints {
  static Tensor avg_pool2d(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                           IntList padding, bool ceil_mode, bool count_include_pad,
                           std::optional<std::int64_t> divisor_override) {
    return Adjoint(grad_output, mean_pooling_map(grad_output, self, kernel_size, stride, padding, ceil_mode,
                                                 count_include_pad, divisor_override));
  }
  static Tensor adaptive_avg_pool2d(const Tensor& grad_output, const Tensor& self) {
    return Adjoint(grad_output, adaptive_pooling_map(grad_output, self));
  }
  static Tensor upsample_nearest2d(const Tensor& grad_output, IntList output_size, IntList input_size,
                                   std::optional<double> scales_h, std::optional<double> scales_w) {
    return Adjoint(grad_output, nearest_map(grad_output, output_size, input_size, scales_h, scales_w));
  }
  static Tensor upsample_bilinear2d(const Tensor& grad_output, IntList output_size, IntList input_size,
                                    bool align_corners, std::optional<double> scales_h,
                                    std::optional<double> scales_w) {
    return Adjoint(grad_output,
                   bilinear_map(grad_output, output_size, input_size, align_corners, scales_h, scales_w));
  }
  static Tensor reflection_pad2d(const Tensor& grad_output, const Tensor& self, IntList padding) {
    return Adjoint(grad_output, padding_map(grad_output, self, padding, EdgeMode::Reflect));
  }
  static Tensor replication_pad2d(const Tensor& grad_output, const Tensor& self, IntList padding) {
    return Adjoint(grad_output, padding_map(grad_output, self, padding, EdgeMode::Replicate));
  }
};

}  // namespace opyard::kernels
