#include "kernels/toolkit/placement.h"

#include <omp.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <ctime>

namespace opyard::detail {
namespace {

/// Those of the first thread and the calling one, and OpenMP's places, to which it binds them.
cpu_set_t cpus_of_process() {
  cpu_set_t all{};
  cpu_set_t own{};
  sched_getaffinity(getpid(), sizeof all, &all);
  sched_getaffinity(0, sizeof own, &own);
  CPU_OR(&all, &all, &own);
  std::array<int, CPU_SETSIZE> cpus{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const int count = omp_get_place_num_procs(place);
    if (count > CPU_SETSIZE) continue;
    omp_get_place_proc_ids(place, cpus.data());
    for (int i = 0; i < count; ++i) CPU_SET(cpus[i], &all);
  }
  return all;
}

}  // namespace

int cpu_count() noexcept {
  // Relaxed: threads that race find the same number.
  static constinit std::atomic<int> known = 0;
  if (known.load(std::memory_order_relaxed) == 0) {
    const cpu_set_t cpus = cpus_of_process();
    known.store(CPU_COUNT(&cpus), std::memory_order_relaxed);
  }
  return known.load(std::memory_order_relaxed);
}

void allow_every_cpu(pthread_t thread) noexcept {
  const cpu_set_t cpus = cpus_of_process();
  pthread_setaffinity_np(thread, sizeof cpus, &cpus);
}

bool leave_cpu(int cpu) noexcept {
  if (cpu < 0 || sched_getcpu() != cpu) return true;
  cpu_set_t usual{};
  sched_getaffinity(0, sizeof usual, &usual);
  cpu_set_t others = usual;
  CPU_CLR(cpu, &others);
  if (CPU_COUNT(&others) == 0 || sched_setaffinity(0, sizeof others, &others) != 0) return false;
  sched_setaffinity(0, sizeof usual, &usual);
  return true;
}

std::int64_t cpu_time_of(pthread_t thread) noexcept {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(thread, &clock) == 0) clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

CpuLoan::CpuLoan(pthread_t thread) noexcept : thread_(thread) {
  pthread_getaffinity_np(thread, sizeof usual_, &usual_);
}

void CpuLoan::lend() noexcept {
  if (CPU_COUNT(&usual_) == 0) return;
  cpu_set_t own{};
  CPU_SET(sched_getcpu(), &own);
  is_lent_ = pthread_setaffinity_np(thread_, sizeof own, &own) == 0;
}

CpuLoan::~CpuLoan() {
  if (is_lent_) pthread_setaffinity_np(thread_, sizeof usual_, &usual_);
}

}  // namespace opyard::detail
