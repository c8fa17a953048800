#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <opyard/base/export.h>

namespace opyard {

/// A backend. Those that plugins add have further values.
enum class DeviceType : std::uint8_t { CPU, CUDA, Meta };

/// Where a tensor's memory is.
class OPYARD_API Device {
 public:
  /// The backend's current device.
  constexpr Device(DeviceType type = DeviceType::CPU) noexcept : type_(type) {}
  /// Throws ArgumentError for an index outside -1 (the current device) to 127.
  Device(DeviceType type, int index);
  /// From "cpu", "cuda:1" or a backend's name in lower case. A name that is not known yet, such as "lazy",
  /// loads the plugin libopyard_lazy.so if there is one. Throws LookupError, ArgumentError or PluginError.
  explicit Device(std::string_view text);

  constexpr DeviceType type() const noexcept { return type_; }
  /// -1 for the current device, and always for CPU and Meta.
  constexpr int index() const noexcept { return index_; }
  constexpr bool is_cpu() const noexcept { return type_ == DeviceType::CPU; }
  std::string to_string() const;

  constexpr bool operator==(const Device&) const = default;

 private:
  DeviceType type_;
  std::int16_t index_ = -1;
};

}  // namespace opyard
