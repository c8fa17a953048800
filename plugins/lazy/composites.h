#pragma once

#include <functional>
#include <map>
#include <string>

#include <opyard/base/mutex.h>
#include <opyard/registry/registration.h>
#include <opyard/registry/watcher.h>

namespace opyard::lazy {

/// A CompositeImplicitAutograd kernel takes a call apart before any fallback sees it, where the CPU would
/// prefer a kernel of its own. So for as long as such an operator has a CPU kernel, this gives it one at
/// Lazy.
class CompositeRoutes final : public RegistryWatcher {
 public:
  explicit CompositeRoutes(std::function<void(BoxedCall&)> fallback) : fallback_(std::move(fallback)) {}

  void after_change(std::span<const std::string> operators) noexcept override;

 private:
  void update(const Snapshot::Operator& op);

  const std::function<void(BoxedCall&)> fallback_;
  RecursiveMutex mutex_;  // Its own registrations come back to it.
  bool is_up_to_date_ = false;
  std::map<std::string, Registration> routes_;
  Library library_{"_"};
};

}  // namespace opyard::lazy
