#pragma once

// Lets the caller of a long loop of calls, such as a replay or a backward pass, stop it between two of them.

#include <cstdint>
#include <ctime>

#include <opyard/base/export.h>

namespace opyard::detail {

/// While one lives, the loops on its thread call `check` ten times a second. That throws to stop the loop,
/// and returns false if it need not be called again.
class OPYARD_API Interruptible {
 public:
  [[nodiscard]] explicit Interruptible(bool (*check)()) noexcept;
  Interruptible(const Interruptible&) = delete;
  Interruptible& operator=(const Interruptible&) = delete;
  ~Interruptible();

  /// This thread's innermost, or null.
  static Interruptible* current() noexcept;

  void poll() {
    if (now() >= due_) run_check();
  }

 private:
  /// In nanoseconds, from the clock that is cheapest to read.
  static std::int64_t now() noexcept {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
  }
  [[gnu::cold]] void run_check();

  bool (*check_)();
  Interruptible* outer_;
  std::int64_t due_;
};

}  // namespace opyard::detail
