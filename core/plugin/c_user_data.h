#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include "core/base/code_image.h"

namespace opyard::detail::c_api {

/// Owns the user data of a C kernel or backend, and keeps mapped whichever plugins have its functions. Make
/// it before anything is allocated for it, so that the data is destroyed if that fails.
class UserData {
 public:
  UserData(void* data, void (*destroy)(void*), Holder holder) noexcept
      : data_(data), destroy_(destroy), holder_(holder) {
    hold(destroy);
    hold(data);  // It may be one of the plugin's static variables.
  }
  UserData(UserData&& other) noexcept
      : data_(other.data_),
        destroy_(std::exchange(other.destroy_, nullptr)),
        holder_(other.holder_),
        holds_(std::move(other.holds_)) {}
  UserData& operator=(UserData&&) = delete;
  ~UserData() {
    if (destroy_ != nullptr) destroy_(data_);
  }

  void* get() const noexcept { return data_; }

  /// Holds each plugin once, so that `Plugin::holders` counts kernels and not their functions.
  template <class T>
  void hold(T* address) noexcept {
    CodeHold wanted(reinterpret_cast<const void*>(address), holder_);
    for (CodeHold& held : holds_) {
      if (held.image() == wanted.image()) return;
      if (held.image() != nullptr) continue;
      held = std::move(wanted);
      return;
    }
  }

 private:
  static constexpr std::size_t max_addresses = 7;  // Those of an opyard_backend.

  void* data_;
  void (*destroy_)(void*);
  Holder holder_;
  std::array<CodeHold, max_addresses> holds_;
};

}  // namespace opyard::detail::c_api
