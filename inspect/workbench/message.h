#pragma once

// Values as bytes, between a child process and its parent.

#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace opyard::workbench {

// A struct takes part with a member `template <class Codec> void fields(Codec& codec) { codec(a, b); }`, or a
// function `fields(codec, value)` that argument-dependent look-up finds.

template <bool writes>
class Codec {
 public:
  explicit Codec(std::string bytes = {}) : bytes_(std::move(bytes)) {}

  template <class... T>
  void operator()(T&... values) {
    (one(values), ...);
  }
  const std::string& bytes() const { return bytes_; }

 private:
  template <class T>
  void one(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      raw(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      one(size);
      value.resize(size);
      for (auto& item : value) one(item);
    } else if constexpr (requires { value.fields(*this); }) {
      value.fields(*this);
    } else {
      fields(*this, value);
    }
  }

  void raw(void* data, std::size_t size) {
    if constexpr (writes) {
      bytes_.append(static_cast<const char*>(data), size);
    } else {
      position_ += bytes_.copy(static_cast<char*>(data), size, position_);
    }
  }

  std::string bytes_;
  std::size_t position_ = 0;
};

template <class T>
std::string encode(T value) {
  Codec<true> codec;
  codec(value);
  return codec.bytes();
}

template <class T>
T decode(std::string_view bytes) {
  T value{};
  Codec<false> codec{std::string(bytes)};
  codec(value);
  return value;
}

}  // namespace opyard::workbench
