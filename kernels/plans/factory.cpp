#include "kernels/plans/factory.h"

#include <algorithm>

#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {

void Factory::check() const {
  if (layout && layout != Layout::Strided) {
    refuse(op, "'layout' must be strided, not {}", to_string(*layout));
  }
  if (pin_memory.value_or(false)) {
    refuse(op, "'pin_memory' must be false. For pinned memory, call cuda::make_pinned_tensor.");
  }
}

Tensor Factory::make(IntList size, MemoryFormat format) const {
  check();
  if (size.size() > max_dims) {
    refuse(op, "'size' has {} dimensions, and the limit is {}", size.size(), max_dims);
  }
  const ScalarType type = dtype.value_or(ScalarType::Float32);
  auto bytes = static_cast<std::int64_t>(element_size(type));
  for (const std::int64_t length : size) {
    if (length < 0) refuse(op, "'size' is {}, but no size can be negative", to_string(size));
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) {
      refuse(op, "'size' is {}, which overflows a 64-bit count of bytes", to_string(size));
    }
  }
  return make_formatted_tensor(op, size, format, type, device.value_or(Device()));
}

Tensor Factory::like(const Tensor& self, std::optional<MemoryFormat> format) const {
  check();
  return make_like(op, self, dtype.value_or(self.dtype()), device.value_or(self.device()),
                   format.value_or(MemoryFormat::Preserve));
}

}  // namespace opyard::kernels
