// Times kernels on one thread and on all, on an idle machine, beside busy processes, and from many host
// threads.

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <functional>
#include <numeric>
#include <regex>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include <opyard/kernel/parallel.h>
#include <opyard/opyard.h>

namespace opyard {
namespace {

using Clock = std::chrono::steady_clock;
using Times = std::vector<double>;

constexpr int rounds = 3;
constexpr std::chrono::milliseconds sample_time(100);

struct Case {
  const char* name;
  std::function<void()> call;
};

struct Setting {
  const char* name;
  int busy_processes;
  int callers;
};

std::vector<Case> cases() {
  const Tensor square = randn({512, 512});
  return {
      {"add, 100K", [x = randn({100'000})] { add(x, x); }},
      {"add, 4M", [x = randn({4'000'000})] { add(x, x); }},
      {"sum, 1M", [x = randn({1'000'000})] { sum(x); }},
      {"softmax, 256 by 1024", [x = randn({256, 1024})] { softmax(x, -1); }},
      {"sort, 256 by 512", [x = randn({256, 512})] { sort(x); }},
      {"mm, 512", [square] { mm(square, square); }},
      {"conv2d, 3x3", [x = randn({1, 64, 56, 56}), w = randn({64, 64, 3, 3})] { conv2d(x, w); }},
      {"conv2d, 5x5", [x = randn({1, 32, 56, 56}), w = randn({32, 32, 5, 5})] { conv2d(x, w); }},
      {"inverse, 512", [square] { inverse(square); }},
  };
}

class BusyProcess {
 public:
  BusyProcess() {
    if (id_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (Clock::now() < Clock::time_point::max()) continue;
    _exit(0);
  }
  BusyProcess(const BusyProcess&) = delete;
  BusyProcess& operator=(const BusyProcess&) = delete;
  ~BusyProcess() {
    if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
  }

 private:
  pid_t id_ = fork();
};

/// Appends the microseconds of each call.
void sample(const Case& kernel, int callers, int threads, Times& times) {
  set_num_threads(threads);
  std::vector<Times> own(callers);
  const auto repeat = [&](int caller) {
    kernel.call();
    for (Clock::time_point now = Clock::now(), end = now + sample_time; now < end;) {
      kernel.call();
      const Clock::time_point start = std::exchange(now, Clock::now());
      own[caller].push_back(std::chrono::duration<double, std::micro>(now - start).count());
    }
  };
  {
    std::vector<std::jthread> others;
    for (int caller = 1; caller < callers; ++caller) others.emplace_back(repeat, caller);
    repeat(0);
  }
  for (const Times& part : own) times.insert(times.end(), part.begin(), part.end());
}

double mean(const Times& times) {
  return std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
}

double percentile_99(Times times) {
  std::ranges::sort(times);
  return times[times.size() * 99 / 100];
}

void print_table(const std::regex& filter) {
  const int threads = get_num_threads();
  constexpr const char* row = "| {:<22} | {:<14} | {:>12} | {:>12} | {:>6} | {:>12} | {:>12} |\n";
  fmt::print(row, "case", "setting", "1 thread, us", fmt::format("{} threads", threads), "share", "99%, 1",
             fmt::format("99%, {}", threads));
  fmt::print("|-|-|-:|-:|-:|-:|-:|\n");
  for (const Case& kernel : cases()) {
    if (!std::regex_search(kernel.name, filter)) continue;
    for (const Setting& setting :
         {Setting{"idle", 0, 1}, Setting{"busy process", threads / 2, 1},
          Setting{"all cores busy", threads, 1}, Setting{"many callers", 0, 4 * threads}}) {
      const std::vector<BusyProcess> busy(setting.busy_processes);
      Times alone;
      Times shared;
      for (int round = 0; round < rounds; ++round) {
        sample(kernel, setting.callers, 1, alone);
        sample(kernel, setting.callers, threads, shared);
      }
      const auto whole = [](double time) { return fmt::format("{:.0f}", time); };
      fmt::print(row, kernel.name, setting.name, whole(mean(alone)), whole(mean(shared)),
                 fmt::format("{:.2f}", mean(shared) / mean(alone)), whole(percentile_99(alone)),
                 whole(percentile_99(shared)));
    }
  }
}

}  // namespace
}  // namespace opyard

int main(int argc, char** argv) { opyard::print_table(std::regex(argc > 1 ? argv[1] : "")); }
