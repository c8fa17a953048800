#pragma once

#include <cstdint>

namespace opyard::detail {

using Ticks = std::int64_t;

/// The fastest steady clock there is. The processor's time-stamp counter takes a third of the time of
/// `steady_clock`, but its rate is known only afterwards, from how far both have moved.
class Clock {
 public:
  Clock();

  Ticks now() const noexcept {
#ifdef __x86_64__
    if (uses_counter_) return static_cast<Ticks>(__builtin_ia32_rdtsc());
#endif
    return nanoseconds();
  }

  /// When it was made.
  Ticks start() const noexcept { return start_.ticks; }
  /// As measured from then until now.
  double nanoseconds_per_tick() const noexcept;

 private:
  struct Moment {
    Ticks ticks;
    std::int64_t nanoseconds;
  };

  static std::int64_t nanoseconds() noexcept;
  Moment read_both() const noexcept;

  bool uses_counter_;
  Moment start_;
};

}  // namespace opyard::detail
