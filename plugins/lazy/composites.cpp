#include "lazy/composites.h"

#include <algorithm>
#include <limits>
#include <mutex>
#include <vector>

namespace opyard::lazy {

void CompositeRoutes::after_change(std::span<const std::string> operators) noexcept {
  const std::lock_guard lock(mutex_);
  try {
    if (!std::exchange(is_up_to_date_, true)) {
      for (const Snapshot::Operator& op : take_snapshot().operators) update(op);
    }
    std::vector<std::string> names(operators.begin(), operators.end());
    for (const auto& route : routes_) names.push_back(route.first);
    for (const std::string& name : names) update(take_snapshot_of(name));
  } catch (const std::exception&) {
    is_up_to_date_ = false;  // The next change tries again.
  }
}

void CompositeRoutes::update(const Snapshot::Operator& op) {
  const auto has = [&](std::string_view name) {
    return std::ranges::count(op.kernels, name, &Snapshot::Kernel::key) > 0;
  };
  const bool is_needed =
      op.schema && has("CompositeImplicitAutograd") && (has("CPU") || has("CompositeExplicitAutograd"));
  if (is_needed == routes_.contains(op.name)) return;
  if (!is_needed) {
    routes_.extract(op.name).mapped().remove();
    return;
  }
  routes_.emplace(op.name, Registration());
  try {
    routes_[op.name] =
        library_.impl(op.name, key("Lazy"), fallback_,
                      {.name = "runs the CPU's kernel", .priority = std::numeric_limits<int>::min()});
  } catch (const std::exception&) {
    routes_.erase(op.name);
    throw;
  }
}

}  // namespace opyard::lazy
