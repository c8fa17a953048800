#include "layers/tracer/data_watch.h"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <unordered_map>
#include <utility>

#include <opyard/base/mutex.h>
#include <opyard/detail/copy_wait.h>
#include <opyard/detail/watch.h>
#include <opyard/dispatcher/thread_state.h>
#include <opyard/tensor/memory.h>

#include "layers/tracer/hooks.h"

namespace opyard::detail::tracer {
namespace {

constinit thread_local Access thread_access = Access::Pointer;

}  // namespace

AccessScope::AccessScope(Access access) noexcept
    : outer_(std::exchange(thread_access, std::max(thread_access, access))) {}
AccessScope::~AccessScope() { thread_access = outer_; }
Access AccessScope::current() noexcept { return thread_access; }

/// The watches of all traces. Its mutex also guards their logs.
class StorageWatcher final : public DataWatcher {
 public:
  static StorageWatcher& instance() {
    // Never destroyed, since a Trace may end during exit.
    static auto* const watcher = new StorageWatcher;
    return *watcher;
  }

  void accessed(const Tensor& tensor) noexcept override {
    const StorageImpl& storage = *TensorAccess::get(tensor)->storage;
    if (thread_access == Access::Ignored || storage.data == nullptr) return;
    const std::uint32_t thread = thread_number();
    // A thread of a parallel loop only takes pointers.
    const bool is_plain = call_depth() == 0 && thread_access == Access::Pointer;
    const auto serves_call = [&](const Watch* watch) {
      const AccessLog& log = *watch->log_;
      return (watch->is_argument || log.has_opaque_argument) && (is_plain || log.thread_ == thread);
    };

    const std::lock_guard lock(mutex);
    const auto [first, last] = watches.equal_range(&storage);
    const auto all = std::ranges::subrange(first, last) | std::views::values;
    for (Watch* watch : all) {
      AccessLog& log = *watch->log_;
      // Threads may each trace with one example input.
      const auto shares_example = [&](const Watch* other) {
        return other->is_input_ && other->log_->thread_ != log.thread_ && serves_call(other);
      };
      if (serves_call(watch) || (watch->is_input_ && std::ranges::any_of(all, shares_example))) continue;
      if (watch->dependence == Dependence::Varying) {
        std::optional<StrayAccess>& entry = watch->is_argument ? log.beside_call_ : log.stray_;
        if (!entry) entry = {watch->source_, log.thread_ != thread};
      } else {
        watch->was_accessed = true;
        if (is_plain) watch->pointer_taken = true;
      }
    }
  }

  Mutex mutex;
  std::unordered_multimap<const StorageImpl*, Watch*> watches;

 private:
  StorageWatcher() { set_storage_watcher(*this); }
};

void AccessLog::end_call(bool may_have_workers) {
  const std::lock_guard lock(StorageWatcher::instance().mutex);
  if (!stray_ && !may_have_workers) stray_ = beside_call_;
  beside_call_.reset();
  has_opaque_argument = false;
}

std::optional<StrayAccess> AccessLog::stray() const {
  const std::lock_guard lock(StorageWatcher::instance().mutex);
  return stray_;
}

Watch::Watch(const Tensor& tensor, AccessLog& log, bool is_input, std::string_view source)
    : pin_(make_alias(tensor)), log_(&log), is_input_(is_input), source_(source) {
  wait_for_copies(storage_of(pin_));  // Or a download that ends later would pass for a write.
  StorageWatcher& watcher = StorageWatcher::instance();
  const std::lock_guard lock(watcher.mutex);
  watcher.watches.emplace(&storage_of(pin_), this);
  ++storage_of(pin_).watchers;
}

Watch::~Watch() {
  StorageWatcher& watcher = StorageWatcher::instance();
  const std::lock_guard lock(watcher.mutex);
  auto entry = watcher.watches.equal_range(&storage_of(pin_)).first;
  while (entry->second != this) ++entry;
  watcher.watches.erase(entry);
  --storage_of(pin_).watchers;
}

std::uint64_t Watch::other_owners() const {
  const std::lock_guard lock(StorageWatcher::instance().mutex);
  return storage_of(pin_).owners.total() - watcher_count(storage_of(pin_));
}

}  // namespace opyard::detail::tracer
