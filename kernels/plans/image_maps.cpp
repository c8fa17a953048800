#include "kernels/plans/image_maps.h"

#include <algorithm>
#include <utility>

#include <opyard/kernel/check.h>

#include "kernels/plans/gradients.h"
#include "kernels/plans/images.h"
#include "kernels/plans/pooling.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

using Taps = std::vector<Tap>;

/// `add(axis, output, taps)` appends the taps of a position. The axis is 0 for rows and 1 for columns. The
/// gradient takes the memory format of `model`.
template <class Add>
ImageMap make_map(const Tensor& grad_output, IntList input_sizes, const Tensor& model, const Add& add) {
  ImageMap map{Dims(input_sizes), apparent_format(model)};
  if (grad_output.numel() == 0) return map;
  for (const int axis : {0, 1}) {
    Taps& taps = axis == 0 ? map.rows : map.columns;
    const std::int64_t outputs = grad_output.size(axis - 2);
    taps.reserve(2 * outputs);
    for (std::int64_t output = 0; output < outputs; ++output) add(axis, output, taps);
  }
  return map;
}

ImageMap pooling_map(const Tensor& grad_output, const Tensor& self, const Pooling& pooling,
                     std::optional<std::int64_t> divisor) {
  check_image_gradient(grad_output, self, pooling.rows.output, pooling.columns.output);
  return make_map(grad_output, self.sizes(), self, [&](int axis, std::int64_t output, Taps& taps) {
    const PoolSpan span = (axis == 0 ? pooling.rows : pooling.columns)[output];
    const std::int64_t share = !divisor ? span.weight : axis == 0 ? *divisor : 1;
    for (std::int64_t i = 0; i < span.count; ++i) {
      taps.push_back({output, span.start + i, 1 / static_cast<double>(share)});
    }
  });
}

void check_resizing(const Tensor& grad_output, IntList output_size, IntList input_size) {
  check_count("output_size", output_size, 2);
  check_count("input_size", input_size, 4);
  if (std::ranges::min(output_size) < 1 || std::ranges::min(input_size.subspan(1)) < 1) {
    OPYARD_FAIL("'output_size' is {} and 'input_size' is {}, but all sizes except the batch must be positive",
                output_size, input_size);
  }
  check_gradient("grad_output", grad_output, {input_size[0], input_size[1], output_size[0], output_size[1]});
}

template <class Real>
void add_blend(const Blend<Real>& blend, std::int64_t output, Taps& taps) {
  if (blend.first_weight != 0) taps.push_back({output, blend.first, blend.first_weight});
  if (blend.second_weight != 0) taps.push_back({output, blend.second, blend.second_weight});
}

}  // namespace

ImageMap mean_pooling_map(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                          IntList padding, bool ceil_mode, bool count_include_pad,
                          std::optional<std::int64_t> divisor_override) {
  const Pooling pooling = mean_pooling(
      self, 2, {kernel_size, stride, padding, {1}, ceil_mode, count_include_pad}, divisor_override);
  return pooling_map(grad_output, self, pooling, divisor_override);
}

ImageMap adaptive_pooling_map(const Tensor& grad_output, const Tensor& self) {
  if (grad_output.dim() < 2) {
    OPYARD_FAIL("'grad_output' must hold images, but has shape {}", grad_output.sizes());
  }
  return pooling_map(grad_output, self, adaptive_pooling(self, 2, grad_output.sizes().last(2)), {});
}

ImageMap nearest_map(const Tensor& grad_output, IntList output_size, IntList input_size,
                     std::optional<double> scales_h, std::optional<double> scales_w) {
  check_resizing(grad_output, output_size, input_size);
  const ResizedAxis axes[] = {{input_size[2], output_size[0], scales_h},
                              {input_size[3], output_size[1], scales_w}};
  return make_map(grad_output, input_size, grad_output, [&](int axis, std::int64_t output, Taps& taps) {
    taps.push_back({output, axes[axis].nearest(output), 1});
  });
}

ImageMap bilinear_map(const Tensor& grad_output, IntList output_size, IntList input_size, bool align_corners,
                      std::optional<double> scales_h, std::optional<double> scales_w) {
  check_resizing(grad_output, output_size, input_size);
  const ResizedAxis axes[] = {{input_size[2], output_size[0], scales_h, align_corners},
                              {input_size[3], output_size[1], scales_w, align_corners}};
  const bool in_double = grad_output.dtype() == ScalarType::Float64;
  return make_map(grad_output, input_size, grad_output, [&](int axis, std::int64_t output, Taps& taps) {
    if (in_double) {
      add_blend(axes[axis].linear<double>(output), output, taps);
    } else {
      add_blend(axes[axis].linear<float>(output), output, taps);
    }
  });
}

ImageMap padding_map(const Tensor& grad_output, const Tensor& self, IntList padding, EdgeMode mode) {
  check_edge_padding(self, 2, padding, mode);
  check_image_gradient(grad_output, self, padded_size(self, padding, 1), padded_size(self, padding, 0));
  return make_map(grad_output, self.sizes(), self, [&](int axis, std::int64_t output, Taps& taps) {
    taps.push_back(
        {output, padded_source(mode, output - padding[axis == 0 ? 2 : 0], self.size(axis - 2)), 1});
  });
}

}  // namespace opyard::kernels
