#include "kernels/composite/resampling.h"

#include <opyard/aten/ops/reflection_pad2d.h>
#include <opyard/aten/ops/replication_pad2d.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/upsample_bilinear2d.h>
#include <opyard/aten/ops/upsample_nearest2d.h>
#include <opyard/kernel/check.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/resampling.h"

namespace opyard::kernels::composite {
namespace {

/// With the strides of a new tensor, or it might look channels-last, and the result would follow it.
Tensor as_single_rows(const Tensor& self) {
  return opyard::unsqueeze(packed(self, self.sizes(), self.dtype()), -2);
}

struct Resizing {
  std::vector<std::int64_t> size;
  std::optional<double> scales[2];
};

Resizing resizing(const Tensor& input, std::optional<IntList> output_size,
                  const std::optional<std::vector<double>>& scale_factors) {
  OPYARD_CHECK(output_size.has_value() != scale_factors.has_value(),
               "exactly one of 'output_size' and 'scale_factors' must be given");
  if (output_size) return {.size = {output_size->begin(), output_size->end()}, .scales = {}};
  check_resizable(input);
  OPYARD_CHECK(scale_factors->size() == 2, "'scale_factors' must have the length 2, but has {}",
               scale_factors->size());
  Resizing result;
  for (const std::size_t i : {0, 1}) {
    const double factor = (*scale_factors)[i];
    const double size = static_cast<double>(input.sizes()[2 + i]) * factor;
    if (!(size >= 1 && size < 0x1p63)) {
      OPYARD_FAIL("'scale_factors' holds {}, which turns the size {} into {}. That must be from 1 to 2^63.",
                  factor, input.sizes()[2 + i], size);
    }
    result.size.push_back(static_cast<std::int64_t>(size));
    result.scales[i] = factor;
  }
  return result;
}

}  // namespace

Tensor reflection_pad1d(const Tensor& self, IntList padding) {
  check_edge_padding(self, 1, padding, EdgeMode::Reflect);
  return opyard::squeeze(opyard::reflection_pad2d(as_single_rows(self), {padding[0], padding[1], 0, 0}), -2);
}

Tensor replication_pad1d(const Tensor& self, IntList padding) {
  check_edge_padding(self, 1, padding, EdgeMode::Replicate);
  return opyard::squeeze(opyard::replication_pad2d(as_single_rows(self), {padding[0], padding[1], 0, 0}), -2);
}

Tensor upsample_nearest2d(const Tensor& input, std::optional<IntList> output_size,
                          const std::optional<std::vector<double>>& scale_factors) {
  const Resizing to = resizing(input, output_size, scale_factors);
  return opyard::upsample_nearest2d(input, IntList(to.size), to.scales[0], to.scales[1]);
}

Tensor upsample_bilinear2d(const Tensor& input, std::optional<IntList> output_size, bool align_corners,
                           const std::optional<std::vector<double>>& scale_factors) {
  const Resizing to = resizing(input, output_size, scale_factors);
  return opyard::upsample_bilinear2d(input, IntList(to.size), align_corners, to.scales[0], to.scales[1]);
}

}  // namespace opyard::kernels::composite
