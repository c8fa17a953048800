#include "core/dispatcher/reclaim.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <opyard/base/mutex.h>

#include "core/dispatcher/callers.h"

namespace opyard::detail {
namespace {

/// A barrier interrupts every busy thread, so garbage that can wait does, until it has this many tables.
constexpr std::size_t batch_size = 64;

/// A call keeps its table, and the kernels that were in service with it. Whatever came later is freed, so a
/// call that never ends holds back a fixed amount.
class Reclaimer {
 public:
  void retire(Garbage* garbage) {
    const std::lock_guard lock(mutex_);
    if (garbage->urgent) ++urgent_;
    fresh_ += std::max<std::size_t>(garbage->tables.size(), 1);
    *end_ = garbage;
    end_ = &garbage->next;
  }

  /// Unlinks and returns a list of what can be freed.
  Garbage* take_unused() {
    const std::lock_guard lock(mutex_);
    if (urgent_ == 0 && fresh_ < batch_size) return nullptr;
    fresh_ = 0;
    if (mark_held_tables()) mark_held_tables();

    Garbage* unused = nullptr;
    Garbage** unused_end = &unused;
    std::uint64_t newest_held = 0;
    end_ = &first_;
    while (Garbage* const garbage = *end_) {
      if (garbage->has_held_table) newest_held = garbage->change;
      if (garbage->has_held_table || garbage->oldest_record < newest_held) {
        end_ = &garbage->next;
        continue;
      }
      if (garbage->urgent) --urgent_;
      *end_ = std::exchange(garbage->next, nullptr);
      *std::exchange(unused_end, &garbage->next) = garbage;
    }
    return unused;
  }

 private:
  /// Returns whether to look again: see `visit_held_tables`.
  bool mark_held_tables() const {
    for (Garbage* garbage = first_; garbage != nullptr; garbage = garbage->next)
      garbage->has_held_table = false;
    return visit_held_tables([&](const Table* held) {
      for (Garbage* garbage = first_; garbage != nullptr; garbage = garbage->next) {
        if (std::ranges::find(garbage->tables, held, &TablePointer::get) == garbage->tables.end()) continue;
        garbage->has_held_table = true;
        return urgent_ > 0;
      }
      return false;
    });
  }

  Mutex mutex_;
  Garbage* first_ = nullptr;  // The oldest.
  Garbage** end_ = &first_;
  std::size_t urgent_ = 0;
  std::size_t fresh_ = 0;  // Tables retired since the last collection.
};

constinit Reclaimer reclaimer;

}  // namespace

void retire(std::unique_ptr<Garbage> garbage) noexcept { reclaimer.retire(garbage.release()); }

void collect_garbage() noexcept {
  for (Garbage* garbage = reclaimer.take_unused(); garbage != nullptr;)
    delete std::exchange(garbage, garbage->next);
}

}  // namespace opyard::detail
