// A library's static initialisers and blocks, when they throw, wait or load other plugins.

#include <dlfcn.h>

#include <cstdlib>
#include <functional>
#include <latch>
#include <thread>

#include <opyard/library.h>

#include "core/plugin/plugin_folder.h"
#include "core/plugin/registry_outline.h"
#include "harness/catch.h"
#include "harness/child.h"

using namespace opyard;
using std::int64_t;

namespace {

/// Serves the fixture `stepping`.
struct Host {
  Host() {
    library.def("step(str name) -> bool", [this](const std::string& name) { return on_step(name); });
  }

  std::function<bool(const std::string&)> on_step;
  Library library{"host"};
};

/// Makes the first thread that comes to the block wait there.
struct Pause {
  bool operator()(const std::string& step) {
    if (step == "block" && !entered.try_wait()) {
      entered.count_down();
      may_go_on.wait();
    }
    return false;
  }

  std::latch entered{1};
  std::latch may_go_on{1};
};

bool loads_and_registers() {
  load_plugin(fixture("version1"));
  Library library("child");
  library.def("f() -> int", [] { return call("fixture::version").to<int64_t>(); });
  return call("child::f").to<int64_t>() == 1;
}

}  // namespace

TEST_CASE("a static initialiser that throws fails the load, and every thread can still load", "[threads]") {
  Host host;
  std::string steps;
  std::string failing = "make second";
  host.on_step = [&](const std::string& step) { return steps += step + "; ", step == failing; };
  const std::string before = registry_outline();
  CHECK_ERROR(PluginError, load_plugin(fixture("stepping")), "libstepping.so: a static initialiser threw",
              "the plugin's own error");
  CHECK(steps == "make first; make second; destroy first; ");
  CHECK(registry_outline() == before);
  CHECK_FALSE(is_mapped("libstepping.so"));

  steps = failing = "";
  std::thread([] { load_plugin(fixture("stepping")); }).join();
  CHECK(steps == "make first; make second; block; ");
  CHECK(call("stepping::f").to<int64_t>() == 5);
}

TEST_CASE("a new version whose static initialiser throws leaves the old one serving") {
  Host host;
  host.on_step = [](const std::string& step) { return step == "make first"; };
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  scratch.overwrite("stepping");
  CHECK_ERROR(PluginError, plugin.reload(), "a static initialiser threw");
  CHECK(call("fixture::version").to<int64_t>() == 1);
  CHECK(plugin.holders().empty());
  scratch.overwrite("version2");
  plugin.reload();
  CHECK(call("fixture::version").to<int64_t>() == 2);
}

#ifndef __clang__  // It makes no GNU-unique symbols.
TEST_CASE("a plugin that the dynamic linker keeps is initialised afresh, and its shared statics last") {
  setenv("NUMBER", "auto", 1);
  CHECK_ERROR(PluginError, load_plugin(fixture("unique")), "a static initialiser threw: stoi");
  setenv("NUMBER", "4", 1);
  load_plugin(fixture("unique"));
  CHECK(call("unique::number").to<int64_t>() == 4);
  CHECK(std::getenv("SHARED") == nullptr);
}
#endif

TEST_CASE("the child of a fork loads the plugin whose block another thread was running", "[threads]") {
  Host host;
  Pause pause;
  host.on_step = std::ref(pause);
  const std::jthread loader([] { load_plugin(fixture("stepping")); });
  pause.entered.wait();
  CHECK(holds_in_child([] {
    const bool was_absent = find_overloads("stepping::f").empty();
    load_plugin(fixture("stepping"));
    return was_absent && call("stepping::f").to<int64_t>() == 5 && loads_and_registers();
  }));
  pause.may_go_on.count_down();
}

TEST_CASE("the child of a fork runs the linked block that another thread was running", "[threads]") {
  Host host;
  Pause pause;
  host.on_step = std::ref(pause);
  REQUIRE(dlopen(fixture("stepping").c_str(), RTLD_NOW) != nullptr);
  const std::jthread first_user([] { call("stepping::f"); });
  pause.entered.wait();
  CHECK(holds_in_child([] { return call("stepping::f").to<int64_t>() == 5 && loads_and_registers(); }));
  pause.may_go_on.count_down();
}

TEST_CASE("a linked block loads a plugin while another thread is loading one", "[threads]") {
  Host host;
  std::latch in_plugin_block(1);
  std::latch in_linked_block(1);
  host.library.def("fault() -> str", [&] {
    in_plugin_block.count_down();
    in_linked_block.wait();
    return std::string(find_overloads("host::step").empty() ? "throw" : "none");
  });
  host.on_step = [&](const std::string& step) {
    if (step == "block") {
      in_linked_block.count_down();
      load_plugin(fixture("version1"));
    }
    return false;
  };
  {
    const std::jthread loader([] { load_plugin(fixture("faulty")); });
    in_plugin_block.wait();
    REQUIRE(dlopen(fixture("stepping").c_str(), RTLD_NOW) != nullptr);
    CHECK(call("stepping::f").to<int64_t>() == 5);
  }
  CHECK(call("faulty::fine").to<int64_t>() == 1);
  CHECK(call("fixture::version").to<int64_t>() == 1);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // Their own locks stay taken in a child.
TEST_CASE("the child of a fork loads, whatever step of a reload another thread was at") {
  const PluginFolder scratch;
  scratch.build("c_version1");
  const Plugin plugin = load_plugin(scratch.path);
  const std::jthread reloader([&](const std::stop_token& stop) {
    for (int round = 0; !stop.stop_requested(); ++round) {
      std::filesystem::copy_file(fixture(round % 2 == 0 ? "c_version2" : "c_version1"),
                                 scratch.path + ".new");
      std::filesystem::rename(scratch.path + ".new", scratch.path);
      plugin.reload();
      if (round % 3 == 0) plugin.unload();
    }
  });
  for (int round = 0; round < 100; ++round) {
    REQUIRE(holds_in_child([&] {
      plugin.reload();
      const bool serves = call("c_fixture::version").to<int64_t>() > 0;
      plugin.unload();
      return serves && find_overloads("c_fixture::version").empty() && loads_and_registers();
    }));
  }
}
#endif
