#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include "layers/profiler/recording.h"

namespace opyard::detail {

/// What one thread records for one profiler. Only that thread writes the tallies, and it holds the lock while
/// it does, so it reads them without. Any thread may close the log, which then never changes again.
/// A fork waits for whatever allocates, so a child finds at worst one call half counted.
class ThreadLog {
  struct Tally;

 public:
  explicit ThreadLog(std::shared_ptr<Recording> recording);

  /// Times a call for as long as it lives, however the call ends.
  class Timer {
   public:
    Timer(ThreadLog& log, const RowId& id) : log_(log), tally_(log.tally_for(id)) {
      ++log.depth_;
      if (tally_ == nullptr) return;
      earlier_total_ = tally_->sums.total;
      earlier_total_of_all_ = tally_->all_shapes->sums.total;
      earlier_own_ = log.own_;
      start_ = log.clock_.now();
    }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;

    [[gnu::always_inline]] ~Timer() {
      --log_.depth_;
      if (tally_ == nullptr) return;
      // Whatever own time the thread has gathered since the start is that of the calls within this one.
      const Ticks inner = log_.own_ - earlier_own_;
      const Ticks duration = std::max(log_.clock_.now() - start_, inner);
      log_.own_ = earlier_own_ + duration;
      const std::lock_guard lock(log_.lock_);
      if (log_.is_closed()) return;
      // The total is set, not added to: that takes back what recursive calls added meanwhile.
      count(tally_->sums, duration - inner, earlier_total_ + duration);
      count(tally_->all_shapes->sums, duration - inner, earlier_total_of_all_ + duration);
      if (OPYARD_UNLIKELY(log_.room_ == 0) && !log_.make_room()) return;
      --log_.room_;
      log_.events_.back().add({start_ + duration, duration, tally_->row});
    }

   private:
    static void count(Sums& sums, Ticks own, Ticks total) noexcept {
      sums = {sums.calls + 1, sums.own + own, total};
    }

    ThreadLog& log_;
    Tally* tally_;
    Ticks earlier_total_ = 0;
    Ticks earlier_total_of_all_ = 0;
    Ticks earlier_own_ = 0;
    Ticks start_ = 0;
  };

  /// Hands what it has to the recording, the first time.
  void close() noexcept;
  /// For its own thread: whether it is closed and no Timer uses it.
  bool is_spent() const noexcept { return depth_ == 0 && is_closed(); }
  const Recording& recording() const noexcept { return *recording_; }

 private:
  struct Tally {
    Sums sums;
    Tally* all_shapes;  ///< The row of the same operator and key.
    std::uint32_t row;
  };

  /// Only `close` ever contends for it, and a mutex would take a second atomic operation to release.
  class SpinLock {
   public:
    void lock() noexcept {
      if (OPYARD_UNLIKELY(held_.exchange(true, std::memory_order_acquire))) wait();
    }
    void unlock() noexcept { held_.store(false, std::memory_order_release); }

   private:
    void wait() noexcept;

    std::atomic<bool> held_{false};
  };

  static constexpr unsigned cache_bits = 8;

  /// Relaxed: it is set under the lock, and without the lock a stale answer only keeps the log longer.
  bool is_closed() const noexcept { return closed_.load(std::memory_order_relaxed); }

  /// Null if the log is closed and has none.
  Tally* tally_for(const RowId& id) {
    auto*& recent = cache_[RowId::Hash()(id) >> (64 - cache_bits)];
    if (recent != nullptr && recent->first == id) return &recent->second;
    auto* const found = find_or_add(id);
    if (found == nullptr) return nullptr;
    recent = found;
    return &found->second;
  }
  RowMap<Tally>::value_type* find_or_add(const RowId& id);
  RowMap<Tally>::value_type* add(const RowId& id);
  bool make_room() noexcept;

  const std::shared_ptr<Recording> recording_;
  const Clock clock_;
  const int thread_;
  const std::uint32_t thread_number_;
  int depth_ = 0;
  Ticks own_ = 0;  // Of all the calls that have ended.
  SpinLock lock_;
  std::atomic<bool> closed_{false};
  std::size_t room_ = 0;  // In the last block of events.
  Events events_;
  RowMap<Tally> tallies_;
  std::array<RowMap<Tally>::value_type*, std::size_t{1} << cache_bits> cache_{};
};

}  // namespace opyard::detail
