// The dispatcher as a guest in its process: forks, sandboxes, small stacks and kernels that never return.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <functional>
#include <latch>
#include <memory>
#include <thread>

#include "harness/catch.h"
#include "harness/child.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

namespace {

/// A thread that is inside a kernel for as long as this lives.
class BlockedCall {
 public:
  BlockedCall() {
    library_.def("wait() -> ()", [this] {
      entered_.count_down();
      may_return_.wait();
    });
    caller_ = std::jthread([] { call("blocked::wait"); });
    entered_.wait();
  }
  BlockedCall(const BlockedCall&) = delete;
  BlockedCall& operator=(const BlockedCall&) = delete;
  ~BlockedCall() { may_return_.count_down(); }

 private:
  std::latch entered_{1};
  std::latch may_return_{1};
  Library library_{"blocked"};
  std::jthread caller_;
};

struct Token : Object {
  static constexpr std::string_view schema_name = "t.Token";
};

/// Makes a system call fail from now on, as a sandbox would.
bool forbid(int system_call) {
  std::array<sock_filter, 4> steps{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<unsigned>(system_call)},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog program{steps.size(), steps.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

void run_on_stack_of(std::size_t bytes, std::function<void()> action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, bytes) == 0);
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &action) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace

TEST_CASE("the child of a fork does not wait for the calls of threads that it lacks") {
  const BlockedCall blocked;
  CHECK(holds_in_child([] {
    wait_for_running_calls();
    return true;
  }));
}

#ifndef __SANITIZE_ADDRESS__  // Its allocator's locks stay taken in a child.
TEST_CASE("the child of a fork calls and registers, whatever the other threads were doing") {
  Library lib("t");
  lib.def("f(Tensor x, int n=3) -> int", [](const Tensor&, int64_t n) { return n; });
  lib.fallback(key("Profiler"), Kernel::fallthrough());
  const std::function<bool(const std::string&)> jobs[] = {
      [](const std::string&) {
        const Tensor x = make_tensor({100000});
        return call("t::f", {x, 2}).to<int64_t>() == 2 && make_tensor({1}, {}, DeviceType::Meta).numel() == 1;
      },
      [](const std::string&) {
        const IncludeKeysOnAllThreads everywhere(key("Profiler"));
        return find_operator("t::f").typed<int64_t(const Tensor&)>()(make_tensor({})) == 3 &&
               make_ref<Token>();
      },
      [](const std::string& name) {
        Library own("t");
        own.def(name, [state = std::make_shared<int64_t>(5)] { return *state; });
        own.layer("Layer_" + name, above(key("Tracer")));
        return call("t::" + name).to<int64_t>() == 5;
      }};
  std::vector<std::jthread> threads;
  for (const auto& job : jobs) {
    threads.emplace_back([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) job("parent");
    });
  }
  for (int round = 0; round < 200; ++round) {
    REQUIRE(holds_in_child([&] {
      wait_for_running_calls();
      return jobs[0]("") && jobs[1]("") && jobs[2]("child");
    }));
  }
}
#endif

TEST_CASE("a blocked kernel holds back nothing that is newer than its table", "[threads]") {
  const BlockedCall blocked;
  Library("_").layer("Log", above(key("Tracer")));  // This replaces the blocked call's table.
  for (int round = 0; round < 20; ++round) {
    auto state = std::make_shared<int>();
    const std::weak_ptr<int> watcher = state;
    {
      Library layer("_");
      layer.layer("Log", above(key("Tracer")));
      layer.fallback(key("Log"), [state = std::move(state)](BoxedCall& boxed) { boxed.redispatch(); });
    }
    REQUIRE(watcher.expired());
  }
}

TEST_CASE("a kernel that is removed under a deeply nested call of it lives until that ends", "[threads]") {
  auto state = std::make_shared<int64_t>(9);
  const std::weak_ptr<int64_t> watcher = state;
  Library lib("t");
  Registration inner;
  inner = lib.def("inner() -> int", [&, state = std::move(state)] {
    std::thread([&] { inner.remove(); }).join();
    return watcher.expired() ? 0 : *state;
  });
  lib.def("outer(int n) -> int",
          [](int64_t n) { return (n == 0 ? call("t::inner") : call("t::outer", {n - 1})).to<int64_t>(); });
  CHECK(call("t::outer", {20}).to<int64_t>() == 9);
  CHECK(watcher.expired());
}

TEST_CASE("waiting for running calls ends although a thread never stops calling", "[threads]") {
  Library lib("t");
  std::atomic<int> calls = 0;
  lib.def("f() -> ()", [&] {
    ++calls;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  const auto f = find_operator("t::f").typed<void()>();
  const std::jthread caller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) f();
  });
  while (calls == 0) std::this_thread::yield();
  for (int i = 0; i < 5; ++i) wait_for_running_calls();
  CHECK(calls > 0);
}

TEST_CASE("kernels are freed and waits end after a sandbox has forbidden membarrier") {
  const bool also_mprotect = GENERATE(false, true);
  CHECK(holds_in_child([&] {
    Library lib("t");
    lib.def("f() -> int", [] { return int64_t{1}; });
    const auto f = find_operator("t::f").typed<int64_t()>();
    std::atomic<int64_t> seen = 0;
    const std::jthread caller([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) seen |= f();
    });
    while (seen == 0) std::this_thread::yield();
    if (!forbid(SYS_membarrier) || (also_mprotect && !forbid(SYS_mprotect))) return false;

    auto state = std::make_shared<int64_t>(2);
    const std::weak_ptr<int64_t> watcher = state;
    const Registration covering = lib.impl("f", key("CPU"), [state = std::move(state)] { return *state; });
    while (seen != 3) std::this_thread::yield();
    covering.remove();
    wait_for_running_calls();
    while (!watcher.expired()) std::this_thread::yield();  // The caller may be the one that frees it.
    return seen == 3;
  }));
}

TEST_CASE("runaway recursion is an error on a small stack, whatever the size of the kernel's frame") {
  const std::size_t stack_bytes = GENERATE(256 << 10, 1 << 20);
  const int64_t frame_bytes = GENERATE(2 << 10, 24 << 10);
  Library lib("t");
  lib.def("f(int bytes, int calls) -> int", [](int64_t bytes, int64_t calls) {
    auto* const frame = static_cast<volatile char*>(__builtin_alloca(bytes));
    frame[0] = 1;
    return (calls == 0 ? 0 : call("t::f", {bytes, calls - 1}).to<int64_t>()) + frame[0];
  });
  std::string message;
  int64_t finite = 0;
  run_on_stack_of(stack_bytes, [&] {
    try {
      call("t::f", {frame_bytes, -1});
    } catch (const DispatchError& error) {
      message = error.what();
    }
    finite = call("t::f", {16, 9}).to<int64_t>();
  });
  check_mentions(message, {"t::f at CPU", "this thread's stack"});
  CHECK(finite == 10);
}
