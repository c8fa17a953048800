#include "inspect/workbench/isolation.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include <opyard/detail/child_process.h>
#include <opyard/detail/format.h>

#include "inspect/workbench/guarded_memory.h"
#include "support/descriptor.h"

namespace opyard::workbench {

/// Mapped in both processes.
struct Shared {
  enum class End : std::uint8_t { None, Returned, Threw };

  std::atomic<std::uint64_t> step{0};  ///< Grows with each `enter`.
  std::atomic<double> limit{600};
  std::atomic<Phase> phase{Phase::Drawing};
  std::atomic<End> end{End::None};
  std::atomic<int> signal{0};
  std::atomic<bool> hit_guard{false};
  std::array<char, 4096> label{};  ///< Read only once the child has gone.
};

namespace {

Shared* own_shared = nullptr;  // In a child.

void note_signal(int number, siginfo_t* info, void* /*context*/) {
  own_shared->signal = number;
  own_shared->hit_guard = number == SIGSEGV && is_guard_page(info->si_addr);
  ::_exit(1);
}

/// The handlers of a host, such as Python's, would print or wait.
void handle_signals() {
  static std::array<char, 1 << 16> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = note_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP})
    ::sigaction(number, &action, nullptr);
  for (const int number : {SIGINT, SIGTERM}) static_cast<void>(std::signal(number, SIG_DFL));
}

void write_frame(int descriptor, std::string_view message) {
  const std::size_t size = message.size();
  const std::string frame = std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message);
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t written = ::write(descriptor, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) ::_exit(1);
    rest.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

[[noreturn]] void be_child(Shared& shared, int pipe, bool is_quiet,
                           const std::function<void(const Child&)>& body) {
  own_shared = &shared;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  handle_signals();
  if (is_quiet) ::dup2(::open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  const Child child(shared, [pipe](std::string_view message) { write_frame(pipe, message); });
  try {
    body(child);
    shared.end = Shared::End::Returned;
  } catch (const std::exception& error) {
    child.label(error.what());
    shared.end = Shared::End::Threw;
  } catch (...) {
    std::abort();
  }
  static_cast<void>(std::fflush(nullptr));
  ::_exit(0);
}

/// The parent's side. It leaves no process behind.
class Watcher {
 public:
  Watcher(pid_t child, const Shared& shared) : child_(child), shared_(&shared) {
    ::clock_getcpuclockid(child, &clock_);
  }
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() {
    if (has_gone_) return;
    ::kill(child_, SIGKILL);
    while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  bool has_gone() {
    // A host that ignores SIGCHLD gets an error in place of a status.
    return has_gone_ = has_gone_ || ::waitpid(child_, &status_, WNOHANG) != 0;
  }
  int status() const { return status_; }

  /// On a busy machine a child may wait long for a core. So it must also have used its time, or stopped using
  /// any.
  bool is_hung() {
    const double now = seconds_now();
    const double used = seconds_used();
    if (const std::uint64_t step = shared_->step; step != step_) {
      step_ = step;
      start_ = last_run_ = now;
      used_at_start_ = used_at_last_run_ = used;
    }
    if (used > used_at_last_run_ + 0.002) {
      last_run_ = now;
      used_at_last_run_ = used;
    }
    const double limit = shared_->limit;
    return now - start_ > limit && (used - used_at_start_ > limit / 2 || now - last_run_ > limit / 2);
  }

 private:
  double seconds_used() const {
    timespec time{};
    ::clock_gettime(clock_, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
  }

  pid_t child_;
  const Shared* shared_;
  clockid_t clock_ = CLOCK_MONOTONIC;
  bool has_gone_ = false;
  int status_ = 0;
  std::uint64_t step_ = ~std::uint64_t{0};
  double start_ = 0;
  double last_run_ = 0;
  double used_at_start_ = 0;
  double used_at_last_run_ = 0;
};

/// Passes on the whole messages that have come. Returns whether anything came.
bool read_frames(int descriptor, std::string& pending, const Child::Receiver& receive) {
  std::array<char, 1 << 14> buffer{};
  const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
  if (count <= 0) return false;
  pending.append(buffer.data(), count);
  for (std::size_t size = 0; pending.size() >= sizeof size; pending.erase(0, sizeof size + size)) {
    std::memcpy(&size, pending.data(), sizeof size);
    if (pending.size() - sizeof size < size) break;
    receive(std::string_view(pending).substr(sizeof size, size));
  }
  return true;
}

std::string cause_of_end(const Shared& shared, int status) {
  if (shared.hit_guard) return "it read or wrote past the end of a tensor, and crashed";
  const int number = shared.signal != 0 ? shared.signal.load() : WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (number == 0) return fmt::format("it ended the process, with status {}", WEXITSTATUS(status));
  const char* const name = ::sigabbrev_np(number);
  if (name == nullptr) return fmt::format("it crashed with signal {}", number);
  return fmt::format("it crashed with SIG{} ({})", name, ::sigdescr_np(number));
}

}  // namespace

void Child::enter(Phase phase, double seconds) const {
  // The step goes first, so that the parent never holds an old start against a new limit.
  ++shared_->step;
  shared_->phase = phase;
  shared_->limit = seconds;
}

void Child::label(std::string_view text) const {
  shared_->label.at(text.copy(shared_->label.data(), shared_->label.size() - 1)) = '\0';
}

std::optional<Death> run_isolated(const CheckOptions& options, bool is_quiet,
                                  const std::function<void(const Child&)>& body,
                                  const Child::Receiver& receive) {
  void* const memory =
      ::mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  check_system_call(memory != MAP_FAILED);
  const auto unmap = [](Shared* mapped) { ::munmap(mapped, sizeof(Shared)); };
  const std::unique_ptr<Shared, decltype(unmap)> shared(new (memory) Shared, unmap);
  if (!options.isolate) {
    body(Child(*shared, [&](std::string_view message) {
      receive(message);
      if (options.poll) options.poll();
    }));
    return std::nullopt;
  }

  std::array<int, 2> ends{};
  check_system_call(::pipe2(ends.data(), O_CLOEXEC) == 0);
  const Descriptor reader(ends[0]);
  Descriptor writer(ends[1]);
  check_system_call(::fcntl(reader.get(), F_SETFL, O_NONBLOCK) == 0);
  static_cast<void>(std::fflush(nullptr));  // Or the child would print it again.
  const pid_t child = detail::fork_for_kernels();
  check_system_call(child >= 0);
  if (child == 0) be_child(*shared, writer.get(), is_quiet, body);
  writer = Descriptor();

  bool is_hang = false;
  int status = 0;
  {
    Watcher watcher(child, *shared);
    std::string pending;
    for (bool was_over = false; !was_over && !is_hang;) {
      was_over = shared->end != Shared::End::None || watcher.has_gone();
      while (read_frames(reader.get(), pending, receive)) {
      }
      if (options.poll) options.poll();
      pollfd waiting{reader.get(), POLLIN, 0};
      if (!was_over) is_hang = ::poll(&waiting, 1, 20) <= 0 && watcher.is_hung();
    }
    status = watcher.status();
  }
  if (shared->end == Shared::End::Returned) return std::nullopt;
  if (shared->end == Shared::End::Threw) throw Error(shared->label.data());
  return Death{is_hang, shared->phase,
               is_hang ? fmt::format("it did not return within {:.3g} s", shared->limit.load())
                       : cause_of_end(*shared, status),
               shared->label.data()};
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace opyard::workbench
