// Padding and resizing for any backend, and the operators that are special cases of others.

#include <vector>

#include <aten/kernels/interpolation.h>
#include <aten/kernels/resampling.h>
#include <opyard/aten/ops/_upsample_bicubic2d_aa.h>
#include <opyard/aten/ops/_upsample_bilinear2d_aa.h>
#include <opyard/aten/ops/_upsample_inter_area2d.h>
#include <opyard/aten/ops/_upsample_lanczos2d_aa.h>
#include <opyard/aten/ops/_upsample_nearest_exact1d.h>
#include <opyard/aten/ops/_upsample_nearest_exact2d.h>
#include <opyard/aten/ops/_upsample_nearest_exact3d.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/reflection_pad2d.h>
#include <opyard/aten/ops/replication_pad2d.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/upsample_bicubic2d.h>
#include <opyard/aten/ops/upsample_bilinear2d.h>
#include <opyard/aten/ops/upsample_linear1d.h>
#include <opyard/aten/ops/upsample_nearest1d.h>
#include <opyard/aten/ops/upsample_nearest2d.h>
#include <opyard/aten/ops/upsample_nearest3d.h>
#include <opyard/aten/ops/upsample_trilinear3d.h>

#include "kernels/composite/image_maps.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/filters.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using Factors = std::optional<std::vector<double>>;

/// With the strides of a new tensor, or it might look channels-last, and the result would follow it.
Tensor as_single_rows(const Tensor& self) {
  return opyard::unsqueeze(packed(self, self.sizes(), self.dtype()), -2);
}

/// `dtype` is that of the images. If they are bytes that are blended, `x` holds them in int64.
Tensor resized_along(const Tensor& x, std::int64_t dim, const ResizedAxis& axis, ScalarType dtype) {
  std::vector<Tap> room(checked_sum(0, axis.output, filter_width(axis)));
  const std::span<Tap> taps = list_filter_taps(axis, dtype, 0, axis.output, room.data());
  if (x.dtype() != ScalarType::Int64) return sum_taps(x, dim, axis.output, taps);
  const FixedPoint fixed(taps);
  for (Tap& tap : taps) tap.weight = fixed(tap.weight);
  const Tensor sums = opyard::add(sum_taps(x, dim, axis.output, taps), (1 << fixed.bits()) / 2);
  return opyard::clamp(opyard::div(sums, 1 << fixed.bits(), "trunc"), 0, 255);
}

}  // namespace

void run(const PaddingPlan& plan, const Tensor& self, const Tensor& out) {
  if (has_no_elements(out)) return;
  Tensor padded = self;
  for (std::int64_t i = 1; i <= plan.spatial_dims; ++i) {
    const PaddedAxis& axis = plan.axes[3 - i];
    if (axis.before == 0 && axis.output == axis.input) continue;
    std::vector<Tap> taps(axis.output);
    for (std::int64_t to = 0; to < axis.output; ++to) taps[to] = {to, axis.source(to), 1};
    padded = sum_taps(padded, self.dim() - i, axis.output, taps);
  }
  opyard::copy_(out, padded);
}

void run(const ResizePlan& plan, const Tensor& self, const Tensor& out) {
  if (has_no_elements(out)) return;
  Tensor resized = self;
  if (!plan.axes[2].picks_pixels())
    resized = self.dtype() == ScalarType::UInt8 ? as(self, ScalarType::Int64) : widened(self);
  for (std::int64_t i = 1; i <= plan.spatial_dims; ++i) {
    const ResizedAxis& axis = plan.axes[3 - i];
    if (!is_identity(axis)) resized = resized_along(resized, self.dim() - i, axis, self.dtype());
  }
  opyard::copy_(out, resized);
}

void run(const PaddingMap& plan, const Tensor& grad_output, const Tensor& /*self*/, const Tensor& out) {
  if (!has_no_elements(out)) opyard::copy_(out, image_adjoint(plan, grad_output));
}

void run(const ResizeMap& plan, const Tensor& grad_output, const Tensor& out) {
  if (!has_no_elements(out)) opyard::copy_(out, image_adjoint(plan, grad_output));
}

Tensor reflection_pad1d(const Tensor& self, IntList padding) {
  plan_edge_padding(EdgeMode::Reflect, 1, self, padding);
  return opyard::squeeze(opyard::reflection_pad2d(as_single_rows(self), {padding[0], padding[1], 0, 0}), -2);
}

Tensor replication_pad1d(const Tensor& self, IntList padding) {
  plan_edge_padding(EdgeMode::Replicate, 1, self, padding);
  return opyard::squeeze(opyard::replication_pad2d(as_single_rows(self), {padding[0], padding[1], 0, 0}), -2);
}

Tensor pad_circular(const Tensor& self, IntList pad) {
  const PaddingPlan plan = plan_circular_padding(self, pad);
  Tensor padded = self;
  for (std::int64_t i = 0; i < plan.spatial_dims; ++i) {
    const std::int64_t dim = -1 - i;
    const std::int64_t before = std::max<std::int64_t>(pad[2 * i], 0);
    const std::int64_t after = std::max<std::int64_t>(pad[2 * i + 1], 0);
    const std::int64_t length = plan.axes[2 - i].output - before - after;
    const Tensor kept = opyard::narrow(padded, dim, before - pad[2 * i], length);
    padded = opyard::cat(
        {opyard::narrow(kept, dim, length - before, before), kept, opyard::narrow(kept, dim, 0, after)}, dim);
  }
  return packed(padded, plan.result.sizes, self.dtype());
}

Tensor upsample_nearest1d(const Tensor& input, std::optional<IntList> output_size,
                          const Factors& scale_factors) {
  const Resizing to = checked_resizing(1, input, output_size, scale_factors);
  return opyard::upsample_nearest1d(input, IntList(to.size), to.scales[0]);
}

Tensor upsample_nearest2d(const Tensor& input, std::optional<IntList> output_size,
                          const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::upsample_nearest2d(input, IntList(to.size), to.scales[0], to.scales[1]);
}

Tensor upsample_nearest3d(const Tensor& input, std::optional<IntList> output_size,
                          const Factors& scale_factors) {
  const Resizing to = checked_resizing(3, input, output_size, scale_factors);
  return opyard::upsample_nearest3d(input, IntList(to.size), to.scales[0], to.scales[1], to.scales[2]);
}

Tensor upsample_nearest_exact1d(const Tensor& input, std::optional<IntList> output_size,
                                const Factors& scale_factors) {
  const Resizing to = checked_resizing(1, input, output_size, scale_factors);
  return opyard::_upsample_nearest_exact1d(input, IntList(to.size), to.scales[0]);
}

Tensor upsample_nearest_exact2d(const Tensor& input, std::optional<IntList> output_size,
                                const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::_upsample_nearest_exact2d(input, IntList(to.size), to.scales[0], to.scales[1]);
}

Tensor upsample_nearest_exact3d(const Tensor& input, std::optional<IntList> output_size,
                                const Factors& scale_factors) {
  const Resizing to = checked_resizing(3, input, output_size, scale_factors);
  return opyard::_upsample_nearest_exact3d(input, IntList(to.size), to.scales[0], to.scales[1], to.scales[2]);
}

Tensor upsample_linear1d(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                         const Factors& scale_factors) {
  const Resizing to = checked_resizing(1, input, output_size, scale_factors);
  return opyard::upsample_linear1d(input, IntList(to.size), align_corners, to.scales[0]);
}

Tensor upsample_bilinear2d(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                           const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::upsample_bilinear2d(input, IntList(to.size), align_corners, to.scales[0], to.scales[1]);
}

Tensor upsample_trilinear3d(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                            const Factors& scale_factors) {
  const Resizing to = checked_resizing(3, input, output_size, scale_factors);
  return opyard::upsample_trilinear3d(input, IntList(to.size), align_corners, to.scales[0], to.scales[1],
                                      to.scales[2]);
}

Tensor upsample_bicubic2d(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                          const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::upsample_bicubic2d(input, IntList(to.size), align_corners, to.scales[0], to.scales[1]);
}

Tensor upsample_bilinear2d_aa(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                              const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::_upsample_bilinear2d_aa(input, IntList(to.size), align_corners, to.scales[0], to.scales[1]);
}

Tensor upsample_bicubic2d_aa(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                             const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::_upsample_bicubic2d_aa(input, IntList(to.size), align_corners, to.scales[0], to.scales[1]);
}

Tensor upsample_lanczos2d_aa(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                             const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::_upsample_lanczos2d_aa(input, IntList(to.size), align_corners, to.scales[0], to.scales[1]);
}

Tensor upsample_inter_area2d(const Tensor& input, std::optional<IntList> output_size,
                             const Factors& scale_factors) {
  const Resizing to = checked_resizing(2, input, output_size, scale_factors);
  return opyard::_upsample_inter_area2d(input, IntList(to.size), to.scales[0], to.scales[1]);
}

}  // namespace opyard::kernels::composite
