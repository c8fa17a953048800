#include <opyard/tensor/device.h>

#include <cctype>
#include <charconv>
#include <optional>

#include <opyard/detail/fail.h>
#include <opyard/detail/key_bits.h>

#include "core/tensor/backends.h"

namespace opyard {
namespace {

constexpr int max_index = 127;

std::string device_name(unsigned backend) {
  std::string name = backend < detail::max_backends ? detail::bit_name(backend) : "";
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

std::optional<DeviceType> find_type(std::string_view wanted) {
  for (unsigned backend = 0; backend < detail::max_backends; ++backend) {
    const std::string name = device_name(backend);
    if (name.empty()) break;
    if (name == wanted) return static_cast<DeviceType>(backend);
  }
  return std::nullopt;
}

DeviceType type_in(std::string_view text, bool loads_plugin) {
  const std::string_view wanted = text.substr(0, text.find(':'));
  std::optional<DeviceType> type = find_type(wanted);
  if (!type && loads_plugin) {
    detail::load_device_plugin(wanted, [wanted] { return find_type(wanted).has_value(); });
    type = find_type(wanted);
  }
  if (type) return *type;
  std::string names = device_name(0);
  for (unsigned backend = 1; !device_name(backend).empty(); ++backend) names += ", " + device_name(backend);
  detail::fail<LookupError>("there is no device '{}'. Use one of {}, or load the plugin that adds it.",
                            wanted, names);
}

int index_in(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return -1;
  int index = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data() + colon + 1, end, index);
  if (parsed.ec != std::errc{} || parsed.ptr != end || index < 0) {
    detail::fail<ArgumentError>("'{}' is not a device: expected a number after the colon, as in cuda:0",
                                text);
  }
  return index;
}

}  // namespace

Device::Device(DeviceType type, int index) : type_(type) {
  if (index < -1 || index > max_index) {
    detail::fail<ArgumentError>("a device index is at most {}, and not negative: got {}", max_index, index);
  }
  if (type != DeviceType::CPU && type != DeviceType::Meta) index_ = static_cast<std::int16_t>(index);
}

Device::Device(std::string_view text) : Device(type_in(text, true), index_in(text)) {}

Device detail::known_device(std::string_view text) { return {type_in(text, false), index_in(text)}; }

std::string Device::to_string() const {
  std::string name = device_name(static_cast<unsigned>(type_));
  if (name.empty()) name = fmt::format("device type {}", static_cast<int>(type_));
  return index_ < 0 ? name : fmt::format("{}:{}", name, index_);
}

}  // namespace opyard
