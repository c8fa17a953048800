#include "core/registry/records.h"

#include <mutex>
#include <set>

#include <fmt/core.h>

namespace opyard::detail {

std::string Origin::location() const { return fmt::format("{}:{}", *file, line); }

std::string Origin::brief() const {
  return fmt::format("{}, {}:{}", *owner, std::string_view(*file).substr(file->rfind('/') + 1), line);
}

const std::string* intern(std::string_view text) {
  static auto* const mutex = new std::mutex;
  static auto* const strings = new std::set<std::string, std::less<>>;
  const std::lock_guard lock(*mutex);
  const auto known = strings->find(text);
  return known != strings->end() ? &*known : &*strings->emplace(text).first;
}

}  // namespace opyard::detail
