#include "kernels/plans/copies.h"

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/overlap.h>

#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {

ClonePlan plan_clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  const MemoryFormat format = memory_format.value_or(MemoryFormat::Preserve);
  if (format != MemoryFormat::Preserve) return {{self.sizes(), self.dtype(), self.device(), format}};
  ClonePlan plan{{self.sizes(), self.dtype(), self.device()}};
  if (!self.is_contiguous()) {
    const Dims strides[] = {broadcast_strides(self, self.sizes().size())};
    plan.result.set_order(memory_order(strides));
  }
  return plan;
}

FillPlan plan_fill(const Tensor& self, Scalar value) {
  check_sign("value", value, self.dtype());
  check_fits("value", value, fill_dtype(self.dtype(), self.numel()));
  if (may_overlap_itself(self)) check_writable("self", unexpanded(self));
  return {value};
}

void check_copy(const Tensor& self, const Tensor& src) {
  OPYARD_CHECK(broadcasts_to(src.sizes(), self.sizes()),
               "'src' has shape {}, which does not broadcast to that of 'self', {}", src.sizes(),
               self.sizes());
  check_writable("self", self);
  OPYARD_CHECK(src.device().type() != DeviceType::Meta || self.device() == src.device() || self.numel() == 0,
               "a tensor on meta has no elements to copy to {}", self.device());
}

}  // namespace opyard::kernels
