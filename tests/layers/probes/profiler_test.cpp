#include <algorithm>
#include <atomic>
#include <chrono>
#include <latch>
#include <set>
#include <thread>

#include <nlohmann/json.hpp>

#include <opyard/layers/profiler.h>

#include "harness/catch.h"
#include "harness/in_child.h"
#include "harness/scratch_file.h"
#include "harness/tensors.h"

using namespace opyard;
using std::int64_t;
using Shapes = std::vector<std::vector<int64_t>>;

namespace {

constexpr int64_t millisecond = 1'000'000;

int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
void nap(int64_t milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

/// With no calls if there is none.
ProfileRow row_of(const Profile& profile, std::string_view op, std::string_view key_name = "CPU") {
  for (const ProfileRow& row : profile.rows()) {
    if (row.op == op && row.key == key_name) return row;
  }
  return {};
}

int64_t calls_with(const Profile& profile, const std::optional<Shapes>& shapes) {
  const auto& rows = profile.rows(GroupBy::InputShapes);
  const auto row = std::ranges::find(rows, shapes, &ProfileRow::input_shapes);
  return row == rows.end() ? 0 : row->calls;
}

nlohmann::json events_of(const Profile& profile) {
  return nlohmann::json::parse(profile.chrome_trace()).at("traceEvents");
}

Library with_leaf() {
  Library lib("t");
  lib.def("leaf(Tensor x) -> ()", [](const Tensor&) {});
  return lib;
}

void leaf(int64_t size = 1) { call("t::leaf", {make_tensor({size})}); }

}  // namespace

TEST_CASE("calls are counted by operator, key and input shapes, only while a profiler is on") {
  Library lib("t");
  lib.def("f(Tensor x, int n, Tensor? y, Tensor[] more) -> int",
          [](const Tensor&, int64_t n, OptionalTensor, TensorList) { return n; });
  const auto f = find_operator("t::f").typed<int64_t(const Tensor&, int64_t, OptionalTensor, TensorList)>();
  const Tensor x = counting({2, 3});
  const Tensor tracked = counting({7});
  tracked.set_key(key("Autograd"));

  f(x, 0, {}, {});
  Profiler profiler;
  CHECK(f(x, 5, {}, {}) == 5);
  f(x, 6, {}, {});
  f(x, 0, counting({}), {x, counting({4})});
  f(on_meta({9}), 0, {}, {});
  f(tracked, 0, {}, {});
  {
    const ExcludeKeys hidden(key("Profiler"));
    f(x, 0, {}, {});
  }
  const Profile profile = profiler.stop();
  const IncludeKeys still(key("Profiler"));
  CHECK(f(x, 8, {}, {}) == 8);

  CHECK(profile.rows().size() == 3);
  CHECK(row_of(profile, "t::f").calls == 3);
  CHECK(row_of(profile, "t::f", "Meta").calls == 1);
  CHECK(row_of(profile, "t::f", "AutogradCPU").calls == 1);
  CHECK(calls_with(profile, Shapes{{2, 3}}) == 2);
  CHECK(calls_with(profile, Shapes{{2, 3}, {}, {2, 3}, {4}}) == 1);
  CHECK(profiler.stop().table() == profile.table());
  check_mentions(profile.table(), {"operator  key          calls", "t::f      CPU              3 "});
  check_mentions(profile.table(GroupBy::InputShapes), {"input shapes\n", "s  [2, 3], [], [2, 3], [4]\n"});
}

TEST_CASE("own time leaves inner calls out, even those that throw, and the clock is right") {
  Library lib("t");
  lib.def("inner() -> ()", [] {
    nap(4);
    throw Error("no");
  });
  lib.def("outer() -> ()", [] {
    nap(2);
    CHECK_ERROR(Error, call("t::inner"), "no");
  });
  Profiler profiler;
  const int64_t start = now();
  call("t::outer");
  const int64_t elapsed = now() - start;
  const Profile profile = profiler.stop();

  const ProfileRow inner = row_of(profile, "t::inner");
  const ProfileRow outer = row_of(profile, "t::outer");
  CHECK(inner.own_ns == inner.total_ns);
  CHECK(inner.own_ns > 3.9 * millisecond);
  CHECK(outer.own_ns > 1.9 * millisecond);
  CHECK(std::abs(outer.total_ns - outer.own_ns - inner.total_ns) <= 2);
  CHECK(outer.total_ns < 1.01 * elapsed);
  CHECK(profile.rows()[0].own_ns >= profile.rows()[1].own_ns);
}

TEST_CASE("the time of recursive calls counts once") {
  Library lib("t");
  lib.def("down(Tensor x, int n) -> ()", [](const Tensor&, int64_t n) {
    n > 0 ? void(call("t::down", {make_tensor({n % 2}), n - 1})) : nap(2);
  });
  Profiler profiler;
  call("t::down", {make_tensor({0}), 9});
  const Profile profile = profiler.stop();

  const ProfileRow row = row_of(profile, "t::down");
  CHECK(row.calls == 10);
  CHECK(row.total_ns == row.own_ns);
  REQUIRE(profile.rows(GroupBy::InputShapes).size() == 2);
  for (const ProfileRow& part : profile.rows(GroupBy::InputShapes)) {
    CHECK(part.total_ns > 1.9 * millisecond);
    CHECK(part.total_ns <= row.total_ns);
  }
}

TEST_CASE("a call that is running at the start or the stop is left out, but not those in it", "[threads]") {
  Library lib = with_leaf();
  std::latch entered(1);
  std::latch started(1);
  std::latch entered_again(1);
  std::latch stopped(1);
  lib.def("early() -> ()", [&] {
    entered.count_down();
    started.wait();
    leaf();
  });
  lib.def("late(bool waits) -> ()", [&](bool waits) {
    if (!waits) return;
    call("t::late", {false});
    entered_again.count_down();
    stopped.wait();
    leaf();
  });
  const std::jthread worker([] {
    call("t::early");
    call("t::late", {true});
  });
  entered.wait();
  Profiler profiler;
  started.count_down();
  entered_again.wait();
  const Profile profile = profiler.stop();
  stopped.count_down();

  CHECK(row_of(profile, "t::early").calls == 0);
  CHECK(row_of(profile, "t::leaf").calls == 1);
  CHECK(row_of(profile, "t::late").calls == 1);
  CHECK(row_of(profile, "t::late").total_ns == row_of(profile, "t::late").own_ns);
}

TEST_CASE("threads that have exited are counted, with the calls of their destructors", "[threads]") {
  const Library lib = with_leaf();
  struct CallsAtExit {
    ~CallsAtExit() { leaf(); }
  };
  Profiler profiler({.max_events = 100});
  for (int i = 0; i < 40; ++i) {
    std::thread([] {
      thread_local const CallsAtExit last;
      leaf();
    }).join();
  }
  const Profile profile = profiler.stop();
  CHECK(row_of(profile, "t::leaf").calls == 80);
  CHECK(profile.dropped_events() == 0);
  std::set<int> threads;
  for (const auto& event : events_of(profile)) threads.insert(event.at("tid").get<int>());
  CHECK(threads.size() == 40);
}

TEST_CASE("profilers start and stop under running calls, and each has its own record", "[threads]") {
  Library lib = with_leaf();
  lib.def("branch() -> ()", [] { leaf(); });
  std::atomic<int64_t> made = 0;
  const auto work = [&](const std::stop_token& token) {
    for (; !token.stop_requested(); ++made) {
      call("t::branch");
      std::this_thread::yield();
    }
  };
  Profiler whole({.max_events = 1000});
  {
    const std::jthread workers[] = {std::jthread(work), std::jthread(work)};
    for (int round = 0; round < 30; ++round) {
      Profiler part({.max_events = 10});
      for (const int64_t before = made; made < before + 5;) std::this_thread::yield();
      if (round % 3 == 0) continue;
      const Profile profile = part.stop();
      CHECK(row_of(profile, "t::branch").calls >= 3);
      CHECK(row_of(profile, "t::leaf").calls >= row_of(profile, "t::branch").calls);
    }
  }
  const Profile profile = whole.stop();
  CHECK(row_of(profile, "t::branch").calls == made);
  CHECK(row_of(profile, "t::leaf").calls == made);
}

TEST_CASE("threads that come and go with new shapes are counted exactly", "[threads]") {
  const Library lib = with_leaf();
  Profiler profiler;
  const auto work = [] {
    for (int64_t size = 1; size <= 50; ++size) call("t::leaf", {counting({size})});
  };
  for (int round = 0; round < 3; ++round) {
    const std::jthread threads[] = {std::jthread(work), std::jthread(work)};
  }
  const Profile profile = profiler.stop();
  CHECK(row_of(profile, "t::leaf").calls == 300);
  CHECK(calls_with(profile, Shapes{{50}}) == 6);
}

TEST_CASE("a child that is forked beside a busy thread can stop a profiler, and start one") {
  const Library lib = with_leaf();
  const Tensor x = counting({1});
  Profiler inherited({.max_events = 1000});
  std::atomic<bool> is_busy = false;
  const std::jthread busy([&](const std::stop_token& stop) {
    const auto leaf = find_operator("t::leaf").typed<void(const Tensor&)>();
    for (; !stop.stop_requested(); is_busy = true) leaf(x);
  });
  while (!is_busy) std::this_thread::yield();
  const auto profile = [&] {
    Profiler own;
    call("t::leaf", {x});
    return row_of(inherited.stop(), "t::leaf").calls > 1 && row_of(own.stop(), "t::leaf").calls == 1;
  };
  for (int i = 0; i < 30; ++i) REQUIRE(status_in_child(profile) == 0);
}

TEST_CASE("a kernel may start and stop profilers") {
  Library lib = with_leaf();
  Profiler outer;
  lib.def("f() -> int", [&] {
    outer.stop();
    Profiler inner;
    leaf();
    return row_of(inner.stop(), "t::leaf").calls;
  });
  CHECK(call("t::f").to<int64_t>() == 1);
  CHECK(outer.stop().rows().empty());
  CHECK(events_of(outer.stop()).empty());
}

TEST_CASE("past its limits a profiler keeps exact sums, and says what it lacks") {
  const Library lib = with_leaf();
  Profiler profiler({.max_events = 50, .max_shapes = 3});
  for (int i = 0; i < 200; ++i) leaf(i % 10);
  const Profile profile = profiler.stop();

  CHECK(row_of(profile, "t::leaf").calls == 200);
  CHECK(profile.rows(GroupBy::InputShapes).size() == 4);
  CHECK(calls_with(profile, Shapes{{2}}) == 20);
  CHECK(calls_with(profile, std::nullopt) == 140);
  CHECK(profile.dropped_events() == 150);
  CHECK(events_of(profile).size() == 50);
  CHECK(nlohmann::json::parse(profile.chrome_trace()).at("otherData").at("dropped_events") == 150);
  check_mentions(profile.table(GroupBy::InputShapes), {"past max_shapes", "lacks 150 of these calls"});
}

TEST_CASE("a long trace and a long list of shapes are kept whole") {
  Library lib = with_leaf();
  lib.def("many(Tensor[] xs) -> ()", [](TensorList) {});
  const std::vector<int64_t> deepest(max_dims, 1);
  Profiler profiler({.max_events = 20'000});
  call("t::many", {std::vector(50, make_tensor(deepest))});
  for (int i = 0; i < 20'000; ++i) leaf();
  const Profile profile = profiler.stop();
  CHECK(calls_with(profile, Shapes(50, deepest)) == 1);
  CHECK(profile.dropped_events() == 1);
  CHECK(std::ranges::count(profile.chrome_trace(), 'X') == 20'000);
}

TEST_CASE("a trace nests calls in their callers, and outlives the plugin that it names") {
  Library lib("t");
  lib.def("outer() -> ()", [] {
    for (int i = 0; i < 2; ++i) call("demo::axpy", {counting({2, 3}), counting({2, 3})});
    nap(20);  // Long events are stored in another form.
  });
  Plugin plugin = load_plugin(DEMO_PLUGIN);
  Profiler profiler;
  call("t::outer");
  plugin.unload();
  CHECK(plugin.holders().empty());
  const Profile profile = profiler.stop();

  const ScratchFile file("old");
  profile.save_chrome_trace(file.path());
  const nlohmann::json events = nlohmann::json::parse(file.content()).at("traceEvents");
  REQUIRE(events.size() == 3);
  const nlohmann::json& inner = events[1];
  const nlohmann::json& outer = events[2];
  CHECK(inner.at("name") == "demo::axpy");
  CHECK(inner.at("cat") == "CPU");
  CHECK(inner.at("ph") == "X");
  CHECK(inner.at("args").at("input_shapes").dump() == "[[2,3],[2,3]]");
  const auto ns = [](const nlohmann::json& event, const char* name) {
    return std::llround(1000 * event.at(name).get<double>());
  };
  CHECK(std::abs(ns(outer, "dur") - row_of(profile, "t::outer").total_ns) <= 2);
  CHECK(std::abs(ns(events[0], "dur") + ns(inner, "dur") - row_of(profile, "demo::axpy").total_ns) <= 3);
  CHECK(ns(outer, "ts") <= ns(events[0], "ts"));
  CHECK(ns(events[0], "ts") + ns(events[0], "dur") <= ns(inner, "ts"));
  CHECK(ns(inner, "ts") + ns(inner, "dur") + 19 * millisecond <= ns(outer, "ts") + ns(outer, "dur"));
  CHECK_ERROR(Error, profile.save_chrome_trace(file.path() + "/trace.json"), "cannot write", "trace.json");
  CHECK_ERROR(Error, profile.save_chrome_trace(file.path() + ".json.gz"), "End the name in .json");
}
