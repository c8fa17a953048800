#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "layers/profiler/clock.h"

namespace opyard::detail {

/// One call.
struct Event {
  Ticks end;
  Ticks duration;
  std::uint32_t row;
};

/// Some of a thread's events, in the order of their ends. Touching fresh memory is among the largest costs of
/// a short call, so an event that lasts a few milliseconds at most, and ends as soon after the last, takes
/// one word. Any other takes three.
class EventBlock {
 public:
  EventBlock(int thread, std::size_t capacity) : thread_(thread) { words_.reserve(3 * capacity); }

  int thread() const noexcept { return thread_; }
  std::size_t size() const noexcept { return size_; }

  /// Up to its capacity, it allocates nothing.
  void add(const Event& event) {
    const auto gap = static_cast<std::uint64_t>(event.end - last_end_);
    const auto duration = static_cast<std::uint64_t>(event.duration);
    const std::uint64_t row = event.row;
    last_end_ = event.end;
    ++size_;
    if ((gap | duration) <= time_mask && row < (long_form >> row_shift)) {
      words_.push_back((row << row_shift) | (gap << time_bits) | duration);
    } else {
      words_.insert(words_.end(), {long_form | row, gap, duration});
    }
  }

  void shrink_to_fit() { words_.shrink_to_fit(); }

  template <class Visit>
  void for_each(const Visit& visit) const {
    Ticks end = 0;
    for (auto next = words_.begin(); next != words_.end();) {
      const std::uint64_t word = *next++;
      const bool is_long = (word & long_form) != 0;
      end += static_cast<Ticks>(is_long ? *next++ : (word >> time_bits) & time_mask);
      const auto duration = static_cast<Ticks>(is_long ? *next++ : word & time_mask);
      visit(Event{end, duration, static_cast<std::uint32_t>(is_long ? word : word >> row_shift)});
    }
  }

 private:
  static constexpr unsigned time_bits = 24;
  static constexpr unsigned row_shift = 2 * time_bits;
  static constexpr std::uint64_t time_mask = (std::uint64_t{1} << time_bits) - 1;
  static constexpr std::uint64_t long_form = std::uint64_t{1} << 63U;

  std::vector<std::uint64_t> words_;
  Ticks last_end_ = 0;
  std::size_t size_ = 0;
  int thread_;
};

}  // namespace opyard::detail
