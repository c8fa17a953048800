#pragma once

// Which cores the workers run on. The system's balancer takes milliseconds to move a thread, and a loop
// microseconds. Where the system refuses any of this, the threads stay where they are.

#include <pthread.h>
#include <sched.h>

#include <cstdint>

namespace opyard::detail {

/// How many the process had at the first call.
int cpu_count() noexcept;

/// Frees a new thread from the binding that it inherited, as by `OMP_PROC_BIND`.
void allow_every_cpu(pthread_t thread) noexcept;

/// Moves the calling thread if it is on that core. Returns whether it is now on another.
bool leave_cpu(int cpu) noexcept;

/// In nanoseconds.
std::int64_t cpu_time_of(pthread_t thread) noexcept;

/// Binds a thread to the caller's core for as long as this lives.
class LentCpu {
 public:
  LentCpu(pthread_t thread, bool is_needed) noexcept;
  LentCpu(const LentCpu&) = delete;
  LentCpu& operator=(const LentCpu&) = delete;
  ~LentCpu();

 private:
  pthread_t thread_;
  cpu_set_t usual_{};
  bool is_lent_ = false;
};

}  // namespace opyard::detail
