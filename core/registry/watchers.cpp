#include "core/registry/watchers.h"

#include <algorithm>
#include <atomic>

#include <opyard/base/mutex.h>

#include "core/registry/modules.h"
#include "core/registry/registry.h"

namespace opyard {
namespace {

constinit Mutex mutex;
constinit std::atomic<bool> is_watched{false};

/// Never destroyed, since libraries go during exit. Each is owned by a WatchRegistry.
std::vector<RegistryWatcher*>& watchers() {
  static auto* const list = new std::vector<RegistryWatcher*>;
  return *list;
}

/// The one with the next higher address, or null. Going by address needs no copy of the list, and survives
/// changes to it.
Ref<RegistryWatcher> watcher_after(RegistryWatcher* last) noexcept {
  if (!is_watched) return nullptr;
  const std::lock_guard lock(mutex);
  const auto next = std::ranges::upper_bound(watchers(), last);
  return Ref<RegistryWatcher>(next == watchers().end() ? nullptr : *next);
}

}  // namespace

void RegistryWatcher::before_change(std::span<const std::string> /*operators*/) {}
RegistryWatcher::~RegistryWatcher() = default;

WatchRegistry::WatchRegistry(Ref<RegistryWatcher> watcher) : watcher_(std::move(watcher)) {
  if (!watcher_) throw ArgumentError("WatchRegistry: the watcher is null");
  const std::lock_guard lock(mutex);
  watchers().insert(std::ranges::upper_bound(watchers(), watcher_.get()), watcher_.get());
  is_watched = true;
}

WatchRegistry::~WatchRegistry() {
  const std::lock_guard lock(mutex);
  watchers().erase(std::ranges::find(watchers(), watcher_.get()));
  is_watched = !watchers().empty();
}

namespace detail {
namespace {

void tell_of_end(RegistryWatcher& watcher, std::span<const std::string> operators) noexcept {
  // A watcher may register under a lock of its own, for which the thread that runs those blocks may be
  // waiting.
  const PostponeLinkedBlocks postponed;
  watcher.after_change(operators);
}

}  // namespace

// It delegates so that the destructor runs if a watcher throws.
WatchedChange::WatchedChange(const Change& change) : WatchedChange() {
  Ref<RegistryWatcher> watcher = watcher_after(nullptr);
  if (!watcher) return;
  for (const Change::Addition& addition : change.additions) {
    if (!addition.name.empty()) operators_.push_back(addition.name);
  }
  for (; watcher; watcher = watcher_after(watcher.get())) {
    told_.push_back(watcher);
    detaching_exceptions([&] { watcher->before_change(operators_); });
  }
}

WatchedChange::~WatchedChange() {
  for (const Ref<RegistryWatcher>& watcher : told_) tell_of_end(*watcher, operators_);
}

void report_removal() noexcept {
  for (Ref<RegistryWatcher> watcher = watcher_after(nullptr); watcher; watcher = watcher_after(watcher.get()))
    tell_of_end(*watcher, {});
}

}  // namespace detail
}  // namespace opyard
