// The paddings and resizings that are special cases of others.

#include <aten/kernels/resampling.h>
#include <opyard/aten/ops/reflection_pad2d.h>
#include <opyard/aten/ops/replication_pad2d.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/upsample_bilinear2d.h>
#include <opyard/aten/ops/upsample_nearest2d.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/resampling.h"

namespace opyard::kernels::composite {
namespace {

/// With the strides of a new tensor, or it might look channels-last, and the result would follow it.
Tensor as_single_rows(const Tensor& self) {
  return opyard::unsqueeze(packed(self, self.sizes(), self.dtype()), -2);
}

}  // namespace

Tensor reflection_pad1d(const Tensor& self, IntList padding) {
  plan_edge_padding(EdgeMode::Reflect, 1, self, padding);
  return opyard::squeeze(opyard::reflection_pad2d(as_single_rows(self), {padding[0], padding[1], 0, 0}), -2);
}

Tensor replication_pad1d(const Tensor& self, IntList padding) {
  plan_edge_padding(EdgeMode::Replicate, 1, self, padding);
  return opyard::squeeze(opyard::replication_pad2d(as_single_rows(self), {padding[0], padding[1], 0, 0}), -2);
}

Tensor upsample_nearest2d(const Tensor& input, std::optional<IntList> output_size,
                          const std::optional<std::vector<double>>& scale_factors) {
  const Resizing to = checked_resizing(input, output_size, scale_factors);
  return opyard::upsample_nearest2d(input, IntList(to.size), to.scale_h, to.scale_w);
}

Tensor upsample_bilinear2d(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                           const std::optional<std::vector<double>>& scale_factors) {
  const Resizing to = checked_resizing(input, output_size, scale_factors);
  return opyard::upsample_bilinear2d(input, IntList(to.size), align_corners, to.scale_h, to.scale_w);
}

}  // namespace opyard::kernels::composite
