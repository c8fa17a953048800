#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace opyard::detail {

/// A copy of `text` that is never freed, and so outlives the plugin that it came from. Thread-safe.
inline const std::string* intern(std::string_view text) {
  static auto* const mutex = new std::mutex;
  static auto* const strings = new std::set<std::string, std::less<>>;
  const std::lock_guard lock(*mutex);
  const auto known = strings->find(text);
  return known != strings->end() ? &*known : &*strings->emplace(text).first;
}

}  // namespace opyard::detail
