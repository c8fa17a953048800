#include "kernels/plans/copies.h"

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>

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

}  // namespace opyard::kernels
