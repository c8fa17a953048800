#pragma once

#include <string>
#include <vector>

#include <opyard/registry/watcher.h>

namespace opyard::detail {

struct Change;

/// Tells the watchers that a change begins, and when it is destroyed that the change has ended. Hold no lock
/// then.
class WatchedChange {
 public:
  explicit WatchedChange(const Change& change);
  WatchedChange(const WatchedChange&) = delete;
  WatchedChange& operator=(const WatchedChange&) = delete;
  ~WatchedChange();

 private:
  WatchedChange() = default;

  std::vector<Ref<RegistryWatcher>> told_;
  std::vector<std::string> operators_;
};

/// Tells the watchers of a removal that is over. Hold no lock.
void report_removal() noexcept;

}  // namespace opyard::detail
