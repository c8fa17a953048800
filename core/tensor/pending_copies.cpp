#include "core/tensor/pending_copies.h"

#include <pthread.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>
#include <opyard/tensor/memory.h>

namespace opyard::detail {
namespace {

/// It counts among the watchers of the storage, which sends `raw_data` to `wait_for_copies`.
struct PendingCopy {
  PendingCopy(Event event, const Tensor& host) : done(std::move(event)), alias(make_alias(host)) {
    ++storage()->watchers;
  }
  PendingCopy(const PendingCopy&) = delete;
  PendingCopy& operator=(const PendingCopy&) = delete;
  ~PendingCopy() { --storage()->watchers; }

  StorageImpl* storage() const { return TensorAccess::get(alias)->storage; }

  Event done;
  Tensor alias;
};

// Shared, so that events are asked and tensors are freed with the mutex unlocked: both may run a plugin's
// code.
using PendingList = std::vector<std::shared_ptr<PendingCopy>>;

struct PendingCopies {
  Mutex mutex;
  std::multimap<const StorageImpl*, std::shared_ptr<PendingCopy>> by_storage;
  std::size_t next_sweep = 0;  ///< The size at which a new copy looks for finished ones.
  std::string failure;
  PendingList abandoned;  ///< By a fork. Their events are the parent's, and are never touched again.
};

constinit std::atomic<bool> has_held_memory{false};

PendingCopies& pending_copies() {
  static auto* const all = new PendingCopies;  // A device may still be copying during exit.
  return *all;
}

/// Those of one storage, or with null all.
PendingList pending_for(const StorageImpl* storage) {
  PendingCopies& all = pending_copies();
  PendingList found;
  const std::lock_guard lock(all.mutex);
  const auto [first, last] = storage != nullptr ? all.by_storage.equal_range(storage)
                                                : std::pair(all.by_storage.begin(), all.by_storage.end());
  for (auto one = first; one != last; ++one) found.push_back(one->second);
  return found;
}

void forget_copy(const std::shared_ptr<PendingCopy>& copy) {
  PendingCopies& all = pending_copies();
  const std::lock_guard lock(all.mutex);
  const auto [first, last] = all.by_storage.equal_range(copy->storage());
  for (auto one = first; one != last; ++one) {
    if (one->second != copy) continue;
    all.by_storage.erase(one);
    return;
  }
}

/// A copy that has failed is over too.
void settle_copy(const std::shared_ptr<PendingCopy>& copy, bool waits) {
  PendingCopies& all = pending_copies();
  try {
    if (!waits && !copy->done.is_done()) return;
    if (waits) copy->done.synchronize();
  } catch (const std::exception& error) {
    const std::lock_guard lock(all.mutex);
    all.failure = error.what();
  }
  forget_copy(copy);
}

void sweep_copies() {
  for (const auto& copy : pending_for(nullptr)) settle_copy(copy, /*waits=*/false);
  PendingCopies& all = pending_copies();
  const std::lock_guard lock(all.mutex);
  all.next_sweep = 2 * all.by_storage.size();
}

/// A child has neither the threads nor the driver that would finish them.
void finish_copies_before_fork() {
  for (const auto& copy : pending_for(nullptr)) settle_copy(copy, /*waits=*/true);
}

/// Those that another thread began while the fork was under way.
void abandon_copies_in_child() {
  PendingCopies& all = pending_copies();
  const std::lock_guard lock(all.mutex);
  for (const auto& [storage, copy] : std::exchange(all.by_storage, {})) {
    all.abandoned.push_back(copy);
    all.failure = "another thread began it while the process forked";
  }
}

}  // namespace

void hold_until(const Event& done, const Tensor& host) {
  const auto copy = std::make_shared<PendingCopy>(done, host);
  PendingCopies& all = pending_copies();
  // Later than opyard's other fork handlers, so the wait comes before they stop any thread.
  if (!has_held_memory.exchange(true))
    pthread_atfork(&finish_copies_before_fork, nullptr, &abandon_copies_in_child);
  std::unique_lock lock(all.mutex);
  all.by_storage.emplace(copy->storage(), copy);
  const bool is_due = all.by_storage.size() > all.next_sweep;
  lock.unlock();
  if (is_due) sweep_copies();
}

void wait_for_copies(const StorageImpl& storage) noexcept {
  if (storage.watchers == 0 || !has_held_memory) return;
  for (const auto& copy : pending_for(&storage)) settle_copy(copy, /*waits=*/true);
}

void release_finished_copies() {
  if (!has_held_memory) return;
  sweep_copies();
  PendingCopies& all = pending_copies();
  std::unique_lock lock(all.mutex);
  const std::string failure = std::exchange(all.failure, {});
  lock.unlock();
  if (!failure.empty()) fail<Error>("an earlier non-blocking copy has failed: {}", failure);
}

}  // namespace opyard::detail
