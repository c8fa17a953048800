#pragma once

#include <cstdint>
#include <string>

#include "core/base/code_image.h"
#include "core/base/intern.h"

namespace opyard::detail {

/// The name of whoever makes registrations. A plugin's changes when a namesake is loaded.
class OwnerName {
 public:
  /// One that is interned, and stays as it is.
  explicit OwnerName(const std::string* name) noexcept : name_(name) {}

  /// That of the plugin, library or program that has this address.
  static OwnerName at(const void* address) {
    OwnerName owner(intern(owner_name_at(address)));
    if (const CodeHold plugin(address, Holder::Loader); plugin.image() != nullptr) {
      owner.address_ = address;
      owner.image_ = plugin.image()->serial();
    }
    return owner;
  }

  /// Interned.
  const std::string* current() const {
    if (address_ == nullptr) return name_;
    const CodeHold plugin(address_, Holder::Loader);
    const bool is_there = plugin.image() != nullptr && plugin.image()->serial() == image_;
    return is_there ? intern(plugin.image()->name()) : name_;
  }

 private:
  const std::string* name_;
  const void* address_ = nullptr;  // Null unless it is in a plugin.
  std::uint64_t image_ = 0;
};

}  // namespace opyard::detail
