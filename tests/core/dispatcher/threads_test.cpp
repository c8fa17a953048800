// Calls on several threads, and registering and removing while they run.

#include <pthread.h>

#include <latch>
#include <memory>
#include <thread>

#include "harness/catch.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;

TEST_CASE("two threads call while a third adds and removes a capturing lambda", "[threads]") {
  Library lib("t");
  lib.def("f(int n) -> int", [](int64_t n) { return n; });
  const auto f = find_operator("t::f").typed<int64_t(int64_t)>();
  std::atomic<int64_t> wrong = 0;
  std::atomic<int64_t> overridden = 0;
  const auto caller = [&](const std::stop_token& stop, bool by_name) {
    while (!stop.stop_requested()) {
      const int64_t result = by_name ? call("t::f", {1}).to<int64_t>() : f(1);
      if (result == 1001) ++overridden;
      if (result != 1 && result != 1001) ++wrong;
    }
  };
  {
    const std::jthread unboxed(caller, false);
    const std::jthread boxed(caller, true);
    for (int round = 0; round < 3000 || overridden == 0; ++round) {
      Library temporary("t");
      temporary.impl("f", key("CPU"),
                     [offsets = std::vector<int64_t>(100, 1000)](int64_t n) { return n + offsets[99]; });
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("threads define, look up and remove operators and keys at once", "[threads]") {
  std::atomic<int> wrong = 0;
  const auto work = [&](int id) {
    for (int64_t round = 0; round < 300; ++round) {
      const std::string name = "t::f" + std::to_string(id) + "_" + std::to_string(round);
      Library lib("t");
      lib.def(name, [round] { return round; });
      lib.def("shared() -> int", [] { return int64_t{7}; });
      if (round % 50 == 0) lib.layer("Layer" + std::to_string(id), above(key("Tracer")));
      if (call(name).to<int64_t>() != round || call("t::shared").to<int64_t>() != 7) ++wrong;
    }
  };
  {
    const std::jthread threads[] = {std::jthread(work, 0), std::jthread(work, 1), std::jthread(work, 2)};
  }
  CHECK(wrong == 0);
  CHECK(find_overloads("t::shared").empty());
}

TEST_CASE("a removed kernel's state lives until its call ends, and no longer", "[threads]") {
  auto state = std::make_shared<int64_t>(5);
  const std::weak_ptr<int64_t> watcher = state;
  std::latch entered(1);
  std::latch may_return(1);
  std::latch returned(1);
  Library lib("t");
  const Registration kernel = lib.def("f() -> int", [&, state = std::move(state)] {
    entered.count_down();
    may_return.wait();
    return *state;
  });
  int64_t result = 0;
  const std::jthread caller([&] {
    result = call("t::f").to<int64_t>();
    returned.count_down();
  });
  entered.wait();
  kernel.remove();
  CHECK_FALSE(watcher.expired());
  may_return.count_down();
  returned.wait();
  CHECK(watcher.expired());
  CHECK(result == 5);
}

TEST_CASE("wait_for_running_calls returns only after they have", "[threads]") {
  std::latch entered(1);
  std::atomic<bool> finished = false;
  Library lib("t");
  lib.def("f() -> ()", [&] {
    entered.count_down();
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    finished = true;
  });
  const std::jthread caller([] { call("t::f"); });
  entered.wait();
  wait_for_running_calls();
  CHECK(finished);
}

TEST_CASE("a kernel may remove itself, and register another") {
  auto state = std::make_shared<int64_t>(1);
  const std::weak_ptr<int64_t> watcher = state;
  Library lib("t");
  lib.def("f() -> int");
  Registration first;
  first = lib.impl("f", [&, state = std::move(state)] {
    first.remove();
    lib.impl("f", [] { return int64_t{2}; });
    CHECK_ERROR(DispatchError, wait_for_running_calls(), "cannot wait");
    return *state;
  });
  CHECK(call("t::f").to<int64_t>() == 1);
  CHECK(watcher.expired());
  CHECK(call("t::f").to<int64_t>() == 2);
}

TEST_CASE("a kernel's destructor may use the registry") {
  auto inner = std::make_shared<Library>("t");
  inner->def("inner() -> ()");
  {
    Library outer("t");
    outer.def("outer() -> ()", [inner = std::move(inner)] {});
    CHECK(find_overloads("t::inner").size() == 1);
  }
  CHECK(find_overloads("t::inner").empty());
}

TEST_CASE("a thread may call while it exits", "[threads]") {
  Library lib("t");
  std::atomic<int> calls = 0;
  lib.def("f() -> ()", [&] { ++calls; });
  pthread_key_t late{};
  REQUIRE(pthread_key_create(&late, [](void*) { call("t::f"); }) == 0);
  for (int i = 0; i < 20; ++i) {
    std::thread([&] {
      call("t::f");
      pthread_setspecific(late, &calls);
    }).join();
  }
  wait_for_running_calls();
  CHECK(calls == 40);
}

TEST_CASE("included keys belong to their thread", "[threads]") {
  Library lib("t");
  lib.def("f() -> str", [](KeySet keys) { return keys.to_string(); });
  const IncludeKeys autograd(key("Autograd"));
  std::string elsewhere;
  std::thread([&] { elsewhere = call("t::f").to<std::string>(); }).join();
  CHECK(elsewhere == "CPU");
  CHECK(call("t::f").to<std::string>() == "AutogradCPU, CPU");
}

TEST_CASE("a layer included on all threads reaches new ones, until its last guard ends", "[threads]") {
  Library lib("t");
  lib.def("f() -> bool", [] { return false; });
  lib.impl("f", key("Profiler"), [] { return true; });
  const auto is_seen = [] {
    bool seen = false;
    std::thread([&] { seen = call("t::f").to<bool>(); }).join();
    return seen;
  };
  auto first = std::make_unique<IncludeKeysOnAllThreads>(key("Profiler"));
  auto second = std::make_unique<IncludeKeysOnAllThreads>(key("Profiler"));
  first.reset();
  CHECK(is_seen());
  {
    const ExcludeKeys hidden(key("Profiler"));
    CHECK_FALSE(call("t::f").to<bool>());
  }
  second.reset();
  CHECK_FALSE(is_seen());
  CHECK_ERROR(ArgumentError, IncludeKeysOnAllThreads(key("Meta")), "only layers");
}
