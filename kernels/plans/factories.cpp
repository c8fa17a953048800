#include "kernels/plans/factories.h"

#include <opyard/kernel/check.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {

void Factory::check() const {
  OPYARD_CHECK(!layout || layout == Layout::Strided, "'layout' must be strided, not {}", *layout);
  OPYARD_CHECK(!pin_memory.value_or(false),
               "'pin_memory' must be false. For pinned memory, call cuda::make_pinned_tensor.");
}

TensorSpec Factory::spec(IntList size, MemoryFormat format) const {
  check();
  const ScalarType type = dtype.value_or(ScalarType::Float32);
  check_size(size, type);
  return {size, type, device.value_or(Device()), format};
}

Tensor Factory::make(IntList size, MemoryFormat format) const { return spec(size, format).allocate(); }

Tensor Factory::like(const Tensor& self, std::optional<MemoryFormat> format) const {
  check();
  return make_like(self, dtype.value_or(self.dtype()), device.value_or(self.device()),
                   format.value_or(MemoryFormat::Preserve));
}

}  // namespace opyard::kernels
