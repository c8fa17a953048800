// The number of threads, and OpenMP's teams, which LAPACK and plugins use.
//
// OpenMP keeps a team of threads for each thread that has opened a parallel region. Its runtime ends the
// process if it cannot create them, and in the child of a fork it waits for ever for those of the parent. So
// a team is started only if there is room for it, and is ended before its thread forks.

#include "kernels/toolkit/team.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <exception>
#include <mutex>
#include <utility>

#include <opyard/base/mutex.h>
#include <opyard/detail/parallel_loop.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/parallel.h>

#include "kernels/toolkit/headroom.h"

namespace opyard {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds retry_interval(100);

struct Team {
  int size = 1;
  int scopes = 0;  ///< The live OpenMpScopes, within which the number of threads must not change.
  int threads_outside_scopes = 1;
  int loop_threads = 0;  ///< Within a part of a loop, the number of threads of its caller.
  Clock::time_point next_try;
  bool was_ended_for_fork = false;
  std::uint64_t setting = 0;  ///< The last that this thread has passed on to OpenMP.
};
// With another model, a thread's first use allocates, and aborts if it cannot.
[[gnu::tls_model("initial-exec")]] constinit thread_local Team team;

/// The last call of `set_num_threads`: its serial number above its count. OpenMP's own setting is per thread.
constinit std::atomic<std::uint64_t> thread_setting{0};
constexpr std::uint64_t max_threads = 1U << 16U;

/// So that two threads do not count on the same room.
constinit Mutex starting;

/// Whether the team of the process's first thread may have stayed behind in a parent.
constinit bool first_team_is_lost = false;
using Pause = int (*)(omp_pause_resource_t);
constinit Pause pause_runtime = nullptr;

bool own_team_is_lost() { return first_team_is_lost && gettid() == getpid(); }

bool grow_team(int size) {
  if (own_team_is_lost() || Clock::now() < team.next_try) return false;
  const std::lock_guard lock(starting);
  if (!detail::has_room_for_threads(size - team.size)) {
    team.next_try = Clock::now() + retry_interval;
    return false;
  }
#pragma omp parallel
  {
    // This allocates what the thread needs to throw. Doing so when memory has run out would abort.
    [[maybe_unused]] const volatile int exceptions = std::uncaught_exceptions();
  }
  return true;
}

/// Parent and child each start a new team when they next need one. That serves every user of this runtime.
void before_fork() {
  team.size = 1;
  team.was_ended_for_fork = pause_runtime != nullptr && omp_get_level() == 0 && !own_team_is_lost();
  if (team.was_ended_for_fork) pause_runtime(omp_pause_soft);
}

void after_fork_in_child() { first_team_is_lost = !team.was_ended_for_fork; }

link_map* library_of(const void* address) {
  Dl_info info;
  link_map* library = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  return library;
}

bool runtime_was_loaded_first() {
  const link_map* const runtime = library_of(reinterpret_cast<const void*>(&omp_get_level));
  const link_map* library = library_of(&starting);
  while (library != nullptr && library != runtime) library = library->l_prev;
  return library != nullptr;
}

bool is_child_of_fork() {
  constexpr unsigned forked_without_exec = 0x40;
  std::FILE* const status = std::fopen("/proc/self/stat", "re");
  if (status == nullptr) return false;
  unsigned flags = 0;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the system writes these numbers.
  const bool has_flags = std::fscanf(status, "%*d (%*[^)]) %*c %*d %*d %*d %*d %*d %u", &flags) == 1;
  std::fclose(status);
  return has_flags && (flags & forked_without_exec) != 0;
}

[[gnu::constructor]] void handle_forks() {
  // This library may be loaded only after the fork, by a child whose parent ran PyTorch's threads.
  first_team_is_lost = __libc_single_threaded == 0 && runtime_was_loaded_first() && is_child_of_fork();

  // By name, since the runtime may be LLVM's under the name of GCC's, where these have other versions.
  pause_runtime = reinterpret_cast<Pause>(dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
  // The first pause counts the devices, and the first thread that it ends loads the unwinder. Both take the
  // dynamic linker's lock, for which a fork must not wait, so they are done here.
  if (void* const count_devices = dlsym(RTLD_DEFAULT, "omp_get_num_devices"))
    reinterpret_cast<int (*)()>(count_devices)();
  void* frame = nullptr;
  backtrace(&frame, 1);

  pthread_atfork(&before_fork, nullptr, &after_fork_in_child);
}

}  // namespace

detail::InParallelLoop::InParallelLoop(int threads) noexcept { team.loop_threads = threads; }

detail::InParallelLoop::~InParallelLoop() { team.loop_threads = 0; }

bool detail::is_in_parallel_loop() noexcept { return team.loop_threads != 0 || omp_get_level() > 0; }

void set_num_threads(int count) {
  OPYARD_CHECK(count > 0 && std::cmp_less(count, max_threads),
               "the number of threads must be from 1 to {}, not {}", max_threads - 1, count);
  // Relaxed, here and below: the number is all that is published.
  const std::uint64_t serial = thread_setting.load(std::memory_order_relaxed) / max_threads + 1;
  thread_setting.store(serial * max_threads + count, std::memory_order_relaxed);
  get_num_threads();
}

int get_num_threads() noexcept {
  if (team.loop_threads != 0) return team.loop_threads;
  if (team.scopes > 0) return team.threads_outside_scopes;
  const std::uint64_t setting = thread_setting.load(std::memory_order_relaxed);
  if (setting != team.setting && omp_get_level() == 0) {
    team.setting = setting;
    omp_set_num_threads(static_cast<int>(setting % max_threads));
  }
  return omp_get_max_threads();
}

bool start_threads() noexcept {
  get_num_threads();  // Passes a new setting on to OpenMP.
  const int size = omp_get_max_threads();
  if (size == 1 || detail::is_in_parallel_loop() || (size > team.size && !grow_team(size))) return false;
  team.size = size;  // A smaller team ends the threads that it leaves out.
  return true;
}

OpenMpScope::OpenMpScope(bool wants_threads) noexcept {
  team.threads_outside_scopes = get_num_threads();
  ++team.scopes;
  if (wants_threads && start_threads()) return;
  threads_to_restore_ = omp_get_max_threads();
  if (threads_to_restore_ > 1) omp_set_num_threads(1);
}

OpenMpScope::~OpenMpScope() {
  --team.scopes;
  if (threads_to_restore_ > 1) omp_set_num_threads(threads_to_restore_);
}

}  // namespace opyard
