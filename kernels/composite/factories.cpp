#include <algorithm>

#include <opyard/tensor/memory.h>

#include "kernels/common/element.h"
#include "kernels/common/meta.h"
#include "kernels/common/refuse.h"
#include "kernels/common/strides.h"
#include "kernels/composite/composite.h"

namespace opyard::kernels::composite {
namespace {

Tensor make_result(std::string_view op, IntList size, std::optional<ScalarType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory,
                   MemoryFormat format) {
  if (layout.value_or(Layout::Strided) != Layout::Strided) {
    refuse(op, "'layout' must be strided, not {}", to_string(*layout));
  }
  if (pin_memory.value_or(false)) refuse(op, "'pin_memory' must be false: there is no pinned memory");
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

}  // namespace

Tensor empty(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory,
             std::optional<MemoryFormat> memory_format) {
  return make_result("aten::empty.memory_format", size, dtype, layout, device, pin_memory,
                     memory_format.value_or(MemoryFormat::Contiguous));
}

Tensor ones(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory) {
  Tensor result =
      make_result("aten::ones", size, dtype, layout, device, pin_memory, MemoryFormat::Contiguous);
  if (result.device().type() == DeviceType::Meta) return result;
  const Tensor host = result.device().is_cpu() ? result : make_tensor(size, result.dtype());
  visit_dtype(host.dtype(),
              [&]<class T>() { std::fill_n(host.data<T>(), host.numel(), element_cast<T>(1)); });
  if (!host.is_same(result)) copy_into(result, host);
  return result;
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  Tensor result = meta::clone(self, memory_format);
  copy_into(result, self);
  return result;
}

}  // namespace opyard::kernels::composite
