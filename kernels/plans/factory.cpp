#include "kernels/plans/factory.h"

#include <algorithm>

#include <opyard/kernel/check.h>
#include <opyard/kernel/tensor_spec.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {

void Factory::check() const {
  if (layout && layout != Layout::Strided) {
    OPYARD_FAIL("'layout' must be strided, not {}", *layout);
  }
  if (pin_memory.value_or(false)) {
    OPYARD_FAIL("'pin_memory' must be false. For pinned memory, call cuda::make_pinned_tensor.");
  }
}

Tensor Factory::make(IntList size, MemoryFormat format) const {
  check();
  if (size.size() > max_dims) {
    OPYARD_FAIL("'size' has {} dimensions, and the limit is {}", size.size(), max_dims);
  }
  const ScalarType type = dtype.value_or(ScalarType::Float32);
  auto bytes = static_cast<std::int64_t>(element_size(type));
  for (const std::int64_t length : size) {
    if (length < 0) OPYARD_FAIL("'size' is {}, but no size can be negative", size);
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) {
      OPYARD_FAIL("'size' is {}, which overflows a 64-bit count of bytes", size);
    }
  }
  return TensorSpec(size, type, device.value_or(Device()), format).allocate();
}

Tensor Factory::like(const Tensor& self, std::optional<MemoryFormat> format) const {
  check();
  return make_like(self, dtype.value_or(self.dtype()), device.value_or(self.device()),
                   format.value_or(MemoryFormat::Preserve));
}

}  // namespace opyard::kernels
