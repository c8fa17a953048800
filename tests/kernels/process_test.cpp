// The kernels as guests in a process that takes signals, forks, has many threads or runs out of something.

#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <iostream>
#include <latch>
#include <optional>
#include <thread>

#include <opyard/kernel/parallel.h>
#include <opyard/ops/resources.h>
#include <opyard/opyard.h>

#include "harness/catch.h"
#include "kernels/workloads.h"

namespace opyard {
namespace {

constexpr int team_size = 3;

/// Workloads, and their results when nothing disturbs them.
class Expected {
 public:
  explicit Expected(std::vector<Workload> workloads) : workloads_(std::move(workloads)) {
    omp_set_num_threads(team_size);
    for (const Workload& workload : workloads_) results_.push_back(workload.run());
  }

  std::size_t size() const { return workloads_.size(); }
  const std::string& name(std::size_t index) const { return workloads_[index].name; }
  bool repeats(std::size_t index) const { return equal(workloads_[index].run(), results_[index]); }
  bool all_repeat() const {
    for (std::size_t index = 0; index < size(); ++index) {
      if (!repeats(index)) return false;
    }
    return true;
  }

 private:
  std::vector<Workload> workloads_;
  std::vector<Tensor> results_;
};

/// The status of a child that runs `body`: 0 if that returns true.
int status_of_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    try {
      _exit(body() ? 0 : 2);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
      _exit(3);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

constinit thread_local std::uintptr_t stack_start = 0;
constinit thread_local std::size_t stack_size = 0;
constinit std::atomic<int> signals_handled = 0;
constinit std::atomic<int> signals_off_stack = 0;

void note_own_stack() {
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  void* start = nullptr;
  pthread_attr_getstack(&attributes, &start, &stack_size);
  pthread_attr_destroy(&attributes);
  stack_start = reinterpret_cast<std::uintptr_t>(start);
}

/// Signals, whose handler runs wherever the stack pointer is, for as long as this lives.
class SignalStorm {
 public:
  SignalStorm() {
    // Each part waits for the others, so that every worker takes one.
    std::latch all(team_size);
    parallel_for(0, team_size, 1, [&](std::int64_t, std::int64_t) {
      note_own_stack();
      all.arrive_and_wait();
    });
    struct sigaction action{};
    action.sa_flags = SA_RESTART;
    action.sa_handler = [](int) {
      if (stack_size == 0) return;
      ++signals_handled;
      if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack_start >= stack_size)
        ++signals_off_stack;
    };
    sigaction(SIGALRM, &action, &usual_);
    const itimerval often{{0, 200}, {0, 200}};
    setitimer(ITIMER_REAL, &often, nullptr);
  }
  SignalStorm(const SignalStorm&) = delete;
  SignalStorm& operator=(const SignalStorm&) = delete;
  ~SignalStorm() {
    const itimerval never{};
    setitimer(ITIMER_REAL, &never, nullptr);
    std::signal(SIGALRM, SIG_IGN);  // Drops one that is pending.
    sigaction(SIGALRM, &usual_, nullptr);
  }

 private:
  struct sigaction usual_{};
};

void check_under_signals(const Expected& expected) {
  const SignalStorm storm;
  for (std::size_t index = 0; index < expected.size(); ++index) {
    INFO(expected.name(index));
    for (signals_handled = 0; signals_handled < 60;) {
      const bool repeats = expected.repeats(index);
      REQUIRE(signals_off_stack == 0);
      REQUIRE(repeats);
    }
  }
}

TEST_CASE("every family of kernels stays on its stack, and is right, in a storm of signals") {
  check_under_signals(Expected(all_workloads()));
}

// Hidden, since CTest runs it once for each of oneDNN's older instruction sets.
TEST_CASE("oneDNN's kernels stay on their stack", "[.onednn]") {
  check_under_signals(Expected(onednn_workloads()));
}

TEST_CASE("hundreds of threads multiply in float64 at once") {
  const Tensor a = randint(-9, 10, {130, 130});
  const Tensor x = a.to(ScalarType::Float64);
  const Tensor expected = mm(a, a).to(ScalarType::Float64);
  std::atomic<int> right = 0;
  std::atomic<bool> go = false;
  std::vector<std::jthread> threads(256);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      omp_set_num_threads(2);
      go.wait(false);
      right += equal(mm(x, x), expected) ? 1 : 0;
    });
  }
  go = true;
  go.notify_all();
  threads.clear();
  CHECK(right == 256);
}

TEST_CASE("children and grandchildren run kernels on threads of their own, whichever thread forked") {
  const Expected expected(all_workloads());
  const auto works = [&] { return expected.all_repeat() && start_threads(); };
  CHECK(status_of_child([&] { return works() && status_of_child(works) == 0; }) == 0);
  int status = -1;
  std::jthread([&] {
    omp_set_num_threads(team_size);
    if (start_threads()) status = status_of_child(works);
  }).join();
  CHECK(status == 0);
  CHECK(works());
}

// The sanitizer's allocator keeps its locks across a fork, its shadow memory fits no limit, and its frames
// are several times as large.
#ifndef __SANITIZE_ADDRESS__

TEST_CASE("a child runs kernels after a fork in or after a parallel region of the program's own") {
  omp_set_num_threads(team_size);
  const auto works = [] { return sum(ones({1 << 18})).item<int>() == 1 << 18; };
  std::atomic<int> right = 0;
#pragma omp parallel
  right += status_of_child([&] { return works() && status_of_child(works) == 0; }) == 0 ? 1 : 0;
  CHECK(right == team_size);
  CHECK(status_of_child(works) == 0);
}

bool convolves(std::int64_t width) {
  const Tensor y = conv2d(ones({1, 32, 30, width}), ones({32, 1, 3, 3}), {}, {1, 1}, {0, 0}, {1, 1}, 32);
  return equal(y, full({1, 32, 28, width - 2}, 9.0));
}

TEST_CASE("a child runs kernels whatever kernels other threads were in") {
  omp_set_num_threads(team_size);
  std::atomic<std::int64_t> width = 20;
  std::atomic<int> wrong = 0;
  const auto repeat = [](const std::function<void()>& work) {
    return std::jthread([work](const std::stop_token& stop) {
      omp_set_num_threads(team_size);
      while (!stop.stop_requested()) work();
    });
  };
  const std::jthread busy[] = {
      repeat([&] { wrong += convolves(20 + ++width % 400) ? 0 : 1; }),
      repeat([] { manual_seed(default_generator().seed() + 1); }),
      repeat([] { std::jthread([] { start_threads(); }).join(); }),
  };
  for (int forks = 0; forks < 30; ++forks) {
    REQUIRE(status_of_child([&] {
              return convolves(20 + width % 400) && convolves(19) && (rand({1 << 17}) < 1).all().item<bool>();
            }) == 0);
  }
  CHECK(wrong == 0);
}

/// Runs each workload with that much address space to spare, and then with no limit.
bool is_right_or_fails(const std::vector<Workload>& workloads, rlim_t spare) {
  std::vector<std::optional<Tensor>> results(workloads.size());
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + spare, usual.rlim_max};
  if (setrlimit(RLIMIT_AS, &tight) != 0) return false;
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    try {
      results[index] = workloads[index].run();
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("out of memory") == std::string_view::npos) throw;
    } catch (const std::bad_alloc&) {
      results[index].reset();
    }
  }
  setrlimit(RLIMIT_AS, &usual);
  for (std::size_t index = 0; index < workloads.size(); ++index) {
    const Tensor expected = workloads[index].run();
    // There is surely enough for a result if each thread can also have an arena of malloc's.
    if (results[index] ? !allclose(*results[index], expected, 1e-4, 1e-4) : spare >= 512 << 20) {
      std::cerr << workloads[index].name << (results[index] ? " is wrong\n" : " failed\n");
      return false;
    }
  }
  return true;
}

TEST_CASE("with little memory a kernel gives its result or an error, and works again when there is more") {
  omp_set_num_threads(team_size);
  const std::vector<Workload> workloads = all_workloads();
  for (const bool has_threads : {false, true}) {
    for (const rlim_t kibibytes : {0, 700, 3000, 12000, 70000, 600000}) {
      CAPTURE(has_threads, kibibytes);
      CHECK(status_of_child([&] {
              if (has_threads) sum(ones({1 << 18}));
              return is_right_or_fails(workloads, kibibytes << 10);
            }) == 0);
    }
  }
}

TEST_CASE("kernels work alone in a process that may start no thread") {
  const Expected expected(all_workloads());
  CHECK(status_of_child([&] {
          constexpr uid_t nobody = 65534;  // The limit does not bind root.
          const rlimit none{0, 0};
          const bool is_limited =
              (getuid() != 0 || setuid(nobody) == 0) && setrlimit(RLIMIT_NPROC, &none) == 0;
          return is_limited && expected.all_repeat();
        }) == 0);
}

TEST_CASE("kernels run on a stack of 128 KiB") {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  pthread_attr_setguardsize(&attributes, 1 << 20);
  const auto run = [](void* repeats) -> void* {
    *static_cast<bool*>(repeats) = Expected(all_workloads()).all_repeat();
    return nullptr;
  };
  bool repeats = false;
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &repeats) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(repeats);
}

#endif

}  // namespace
}  // namespace opyard
