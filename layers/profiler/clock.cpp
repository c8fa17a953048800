#include "layers/profiler/clock.h"

#include <chrono>
#include <fstream>
#include <limits>
#include <string>

namespace opyard::detail {
namespace {

/// Linux keeps its own time by the counter only where that is steady and agrees between cores.
bool counter_is_steady() {
  static const bool is_steady = [] {
    std::string source;
    std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
    return source == "tsc";
  }();
  return is_steady;
}

}  // namespace

Clock::Clock() : uses_counter_(counter_is_steady()), start_(read_both()) {}

std::int64_t Clock::nanoseconds() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Clock::Moment Clock::read_both() const noexcept {
  // The quickest of a few readings, since an interrupt may come between the two clocks.
  Moment best{};
  Ticks quickest = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Ticks before = now();
    const std::int64_t time = nanoseconds();
    const Ticks taken = now() - before;
    if (taken >= quickest) continue;
    quickest = taken;
    best = {before + taken / 2, time};
  }
  return best;
}

double Clock::nanoseconds_per_tick() const noexcept {
  const Moment end = read_both();
  if (!uses_counter_ || end.ticks <= start_.ticks) return 1;
  return static_cast<double>(end.nanoseconds - start_.nanoseconds) /
         static_cast<double>(end.ticks - start_.ticks);
}

}  // namespace opyard::detail
