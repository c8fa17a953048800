#pragma once

// The numbers that stand for dtypes, layouts, devices and tags. A library asks for each through a shim. They
// are PyTorch's own, for one that does not. Decoding throws ArgumentError for what opyard does not have.

#include <cstdint>
#include <string_view>

#include <opyard/tensor/device.h>
#include <opyard/tensor/dtype.h>

namespace opyard::torch_abi {

ScalarType dtype_from(std::int32_t code);
Layout layout_from(std::int32_t code);
MemoryFormat memory_format_from(std::int32_t code);
std::string_view tag_from(std::int32_t code);

/// A backend that a plugin added is PrivateUse1, which decodes to the last such backend that the thread
/// encoded.
std::int32_t code_of(DeviceType type) noexcept;
Device device_from(std::int32_t type, std::int32_t index);

enum class Transpose : std::uint8_t { None, Plain, Conjugate };

}  // namespace opyard::torch_abi
