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

/// Notes the cores of a thread, and gives them back to it at its end.
class CpuLoan {
 public:
  explicit CpuLoan(pthread_t thread) noexcept;
  CpuLoan(const CpuLoan&) = delete;
  CpuLoan& operator=(const CpuLoan&) = delete;
  ~CpuLoan();

  /// Binds the thread to the caller's core.
  void lend() noexcept;

 private:
  pthread_t thread_;
  cpu_set_t usual_{};
  bool is_lent_ = false;
};

}  // namespace opyard::detail
