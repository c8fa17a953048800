// The fallback at the key Profiler, and how threads and profilers find each other.

#include <opyard/layers/profiler.h>

#include <pthread.h>

#include <algorithm>
#include <new>

#include <opyard/library.h>

#include "layers/profiler/thread_log.h"

namespace opyard {
namespace detail {
namespace {

using Logs = std::vector<std::shared_ptr<ThreadLog>>;

/// Changes whenever a profiler starts or stops.
constinit std::atomic<std::uint64_t> generation{0};

/// The profilers that are on, and the open logs of the threads that have joined them.
class Roster {
 public:
  /// Never destroyed: threads may call and exit after main has returned.
  static Roster& instance() {
    static auto* const roster = new Roster;
    return *roster;
  }

  void start(std::shared_ptr<Recording> recording) {
    const std::lock_guard lock(mutex_);
    recordings_.push_back(std::move(recording));
    ++generation;
  }

  void stop(const std::shared_ptr<Recording>& recording) noexcept {
    const std::lock_guard lock(mutex_);
    std::erase(recordings_, recording);
    close_if([&](const auto& log) { return &log->recording() == recording.get(); });
    ++generation;
  }

  /// Gives the calling thread a log for each profiler that it has none for.
  void join(Logs& own) {
    const std::lock_guard lock(mutex_);
    for (const auto& recording : recordings_) {
      if (std::ranges::any_of(own, [&](const auto& log) { return &log->recording() == recording.get(); }))
        continue;
      own.push_back(logs_.emplace_back(std::make_shared<ThreadLog>(recording)));
    }
  }

  void leave(const Logs& own) noexcept {
    const std::lock_guard lock(mutex_);
    close_if([&](const auto& log) { return std::ranges::count(own, log) > 0; });
  }

 private:
  template <class Test>
  void close_if(const Test& test) noexcept {
    std::erase_if(logs_, [&](const auto& log) {
      if (!test(log)) return false;
      log->close();
      return true;
    });
  }

  Mutex mutex_;
  std::vector<std::shared_ptr<Recording>> recordings_;
  Logs logs_;
};

struct ProfiledThread {
  std::uint64_t generation = 0;
  Logs logs;
  RowId id;  // Of the call that is beginning.
};

// A pointer, freed through a pthread key, since destructors of other thread-local objects may make calls.
constinit thread_local ProfiledThread* profiled_thread = nullptr;

void forget_thread(void* state) {
  const std::unique_ptr<ProfiledThread> thread(static_cast<ProfiledThread*>(state));
  Roster::instance().leave(thread->logs);
  profiled_thread = nullptr;
}

/// Brings this thread's logs up to date with the profilers that are on.
[[gnu::noinline]] ProfiledThread& catch_up() {
  static const pthread_key_t exit_key = [] {
    pthread_key_t made{};
    if (pthread_key_create(&made, &forget_thread) != 0) throw std::bad_alloc();
    return made;
  }();
  if (profiled_thread == nullptr) {
    auto made = std::make_unique<ProfiledThread>();
    if (pthread_setspecific(exit_key, made.get()) != 0) throw std::bad_alloc();
    profiled_thread = made.release();
  }
  ProfiledThread& thread = *profiled_thread;
  const std::uint64_t current = generation;
  std::erase_if(thread.logs, [](const auto& log) { return log->is_spent(); });
  Roster::instance().join(thread.logs);
  thread.generation = current;
  return thread;
}

/// Passes the call on, under a timer in each log from this one on. No call comes between their starts, so the
/// logs and the id stay as they are until the last has started.
void time_call(const ProfiledThread& thread, std::size_t log, BoxedCall& call) {
  const ThreadLog::Timer timer(*thread.logs[log], thread.id);
  log + 1 == thread.logs.size() ? call.redispatch() : time_call(thread, log + 1, call);
}

void profile_call(BoxedCall& call) {
  ProfiledThread* thread = profiled_thread;
  // Relaxed: it only says when to take the roster's lock.
  if (OPYARD_UNLIKELY(thread == nullptr || thread->generation != generation.load(std::memory_order_relaxed)))
    thread = &catch_up();
  if (thread->logs.empty()) {
    call.redispatch();
    return;
  }
  thread->id.assign(call);
  time_call(*thread, 0, call);
}

}  // namespace
}  // namespace detail

struct Profiler::State {
  std::shared_ptr<detail::Recording> recording;
  std::optional<IncludeKeysOnAllThreads> everywhere;
  std::shared_ptr<const detail::ProfileData> result;
};

Profiler::Profiler(ProfilerOptions options) : state_(std::make_unique<State>()) {
  state_->everywhere.emplace(key("Profiler"));
  state_->recording = std::make_shared<detail::Recording>(options);
  detail::Roster::instance().start(state_->recording);
}

Profiler::~Profiler() {
  if (state_->recording == nullptr) return;
  detail::Roster::instance().stop(state_->recording);
  state_->recording->discard();
}

Profile Profiler::stop() {
  if (state_->recording != nullptr) {
    state_->everywhere.reset();
    detail::Roster::instance().stop(state_->recording);
    state_->result = state_->recording->finish();
    std::exchange(state_->recording, nullptr)->discard();
  }
  return Profile(state_->result);
}

}  // namespace opyard

OPYARD_LIBRARY_IMPL(_, Profiler, m) {
  m.fallback([](opyard::BoxedCall& call) { opyard::detail::profile_call(call); });
}
