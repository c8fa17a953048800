#include "core/plugin/plugin_names.h"

#include <algorithm>
#include <atomic>

namespace opyard::detail {

std::string_view distinct_end(std::string_view path, std::span<const std::string_view> paths) {
  for (std::size_t slash = path.rfind('/'); slash != 0 && slash != std::string_view::npos;
       slash = path.rfind('/', slash - 1)) {
    const auto ends_alike = [&](std::string_view other) {
      return other != path && other.ends_with(path.substr(slash));
    };
    if (std::ranges::none_of(paths, ends_alike)) return path.substr(slash + 1);
  }
  return path;
}

void rename_owner(const std::string& old_name, const std::string* name) noexcept {
  // Atomic, since a traced call reads it with no lock. Neither string is ever freed.
  const auto rename = [&](auto* record) {
    if (*record->origin.owner == old_name) std::atomic_ref(record->origin.owner).store(name);
  };
  const Registry& registry = Registry::instance();
  const auto lock = registry.lock();
  for (const OperatorEntry& op : registry.names().entries()) {
    std::ranges::for_each(op.definitions, rename);
    std::ranges::for_each(op.kernels, rename);
  }
  std::ranges::for_each(registry.fallbacks(), rename);
}

void rename_owner(Change& change, const std::string* name) noexcept {
  for (Change::Addition& addition : change.additions)
    std::visit([&](auto& record) { record->origin.owner = name; }, addition.record);
}

}  // namespace opyard::detail
