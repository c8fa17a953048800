#include "core/plugin/footprint.h"

#include <algorithm>

#include <opyard/detail/format.h>

namespace opyard::detail {

Footprint::Footprint(const Change& change) {
  for (const Change::Addition& addition : change.additions) {
    if (const auto* kernel = std::get_if<std::unique_ptr<KernelRecord>>(&addition.record)) {
      kernels_.push_back(fmt::format("{} {} {}", addition.name, (*kernel)->key.name(), (*kernel)->name));
    } else if (const auto* added = std::get_if<std::unique_ptr<KeyRecord>>(&addition.record)) {
      definitions_.push_back(std::to_string((*added)->bit));
    } else {
      definitions_.push_back(addition.name);
    }
  }
}

std::size_t Footprint::overlap(const Footprint& other) const {
  const auto part =
      definitions_.empty() && other.definitions_.empty() ? &Footprint::kernels_ : &Footprint::definitions_;
  return std::ranges::count_if(
      this->*part, [&](const std::string& mark) { return std::ranges::count(other.*part, mark) > 0; });
}

}  // namespace opyard::detail
