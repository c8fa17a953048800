#include "core/plugin/footprint.h"

#include <algorithm>

namespace opyard::detail {

Footprint::Footprint(const Change& change) {
  for (const Change::Addition& addition : change.additions) {
    if (const auto* kernel = std::get_if<std::unique_ptr<KernelRecord>>(&addition.record)) {
      kernels_.push_back({addition.name, (*kernel)->key, (*kernel)->name, (*kernel)->test != nullptr});
    } else if (const auto* added = std::get_if<std::unique_ptr<KeyRecord>>(&addition.record)) {
      definitions_.push_back(std::to_string((*added)->bit));
    } else {
      definitions_.push_back(addition.name);
    }
  }
}

bool Footprint::defines(const std::string& name) const { return std::ranges::count(definitions_, name) > 0; }

std::size_t Footprint::overlap(const Footprint& other) const {
  std::size_t common = 0;
  for (const std::string& name : definitions_) common += other.defines(name) ? kernels_.size() + 1 : 0;
  for (const KernelMark& kernel : kernels_) {
    const auto is_same = [&](const KernelMark& old) { return kernel.is_at(old) && !kernel.stacks_with(old); };
    if (!defines(kernel.op) && !other.defines(kernel.op) && std::ranges::any_of(other.kernels_, is_same))
      ++common;
  }
  return common;
}

bool Footprint::competes_with(const Footprint& other) const {
  return std::ranges::any_of(kernels_, [&](const KernelMark& kernel) {
    return std::ranges::any_of(other.kernels_,
                               [&](const KernelMark& old) { return kernel.stacks_with(old); });
  });
}

bool Footprint::is_plain_edit_of(const Footprint& old) const {
  if (!old.definitions_.empty())
    return std::ranges::any_of(old.definitions_, [&](const std::string& name) { return defines(name); });
  return std::ranges::all_of(old.kernels_, [&](const KernelMark& was) {
    return std::ranges::any_of(kernels_, [&](const KernelMark& kernel) {
      return kernel.is_at(was) && kernel.has_predicate == was.has_predicate;
    });
  });
}

}  // namespace opyard::detail
