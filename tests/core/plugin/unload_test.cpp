#include <latch>
#include <thread>

#include <opyard/library.h>

#include "core/plugin/plugin_folder.h"
#include "harness/catch.h"

using namespace opyard;
using std::int64_t;

namespace {

int64_t version() { return call("fixture::version").to<int64_t>(); }

}  // namespace

TEST_CASE("unloading removes the registrations and unmaps the library") {
  const Plugin plugin = load_plugin(fixture("version1"));
  const auto typed = find_operator("fixture::version").typed<int64_t()>();
  CHECK(is_mapped("libversion1.so"));
  plugin.unload();
  plugin.unload();
  CHECK_FALSE(is_mapped("libversion1.so"));
  CHECK_FALSE(plugin.is_loaded());
  CHECK(plugin.holders().empty());
  CHECK_ERROR(LookupError, typed(), "fixture::version was removed");
  CHECK(load_plugin(fixture("version1")) == plugin);
  CHECK(typed() == 1);
}

TEST_CASE("the library stays mapped for a running call and for a tensor's deleter", "[threads]") {
  const Plugin plugin = load_plugin(fixture("version1"));
  auto tensor = call("fixture::blob").to<Tensor>();
  std::latch entered(1);
  std::latch may_return(1);
  Library host("host");
  host.def("pause() -> int", [&] {
    entered.count_down();
    may_return.wait();
    return int64_t{10};
  });
  int64_t result = 0;
  std::thread caller([&] { result = call("fixture::around", {"host::pause"}).to<int64_t>(); });
  entered.wait();
  plugin.unload();
  CHECK(find_overloads("fixture::around").empty());
  check_mentions(plugin.holders().at(0), {"kernels", "still running"});
  check_mentions(plugin.holders().at(1), {"objects (1)", "deleters"});

  const bool call_ends_first = GENERATE(true, false);
  if (!call_ends_first) {
    tensor = {};
    CHECK(is_mapped("libversion1.so"));
  }
  may_return.count_down();
  caller.join();
  CHECK(result == 11);
  CHECK(is_mapped("libversion1.so") == call_ends_first);
  tensor = {};
  CHECK_FALSE(is_mapped("libversion1.so"));
}

TEST_CASE("an opaque object holds its plugin, which can be loaded again meanwhile") {
  const Plugin plugin = load_plugin(fixture("version1"));
  Value token = call("fixture::token");
  plugin.unload();
  CHECK(token.to_string() == "<fixture.Token>");
  plugin.reload();
  CHECK(version() == 1);
  CHECK(plugin.holders().empty());
  plugin.unload();
  CHECK(plugin.holders().size() == 1);
  token = {};
  CHECK_FALSE(is_mapped("libversion1.so"));
}

TEST_CASE("the objects of many threads are counted, and the last one unmaps the plugin", "[threads]") {
  const Plugin plugin = load_plugin(fixture("version1"));
  std::vector<Value> tokens(20);
  {
    std::vector<std::jthread> threads;
    threads.reserve(tokens.size());
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      threads.emplace_back([&, i] {
        for (int round = 0; round < 50; ++round) call("fixture::token");
        if (i % 4 == 0) tokens[i] = call("fixture::token");
      });
    }
  }
  plugin.unload();
  check_mentions(plugin.holders().at(0), {"objects (5)"});
  tokens.resize(1);
  CHECK(is_mapped("libversion1.so"));
  tokens.clear();
  CHECK_FALSE(is_mapped("libversion1.so"));
}

TEST_CASE("a kernel may unload the plugin that called it") {
  const Plugin plugin = load_plugin(fixture("version1"));
  Library host("host");
  host.def("unload() -> int", [&] { return plugin.unload(), int64_t{10}; });
  CHECK(call("fixture::around", {"host::unload"}).to<int64_t>() == 11);
  CHECK_FALSE(is_mapped("libversion1.so"));
}

TEST_CASE("a plugin's own thread does not unmap it", "[threads]") {
  const Plugin plugin = load_plugin(fixture("version1"));
  std::latch started(1);
  std::latch finished(1);
  int calls = 0;
  Library host("host");
  host.def("step() -> ()", [&] {
    started.wait();
    if (++calls == 1) {
      plugin.unload();
    } else {
      finished.count_down();
    }
  });
  call("fixture::in_background", {"host::step"});
  started.count_down();
  finished.wait();
  wait_for_running_calls();
  CHECK(plugin.holders().empty());
  CHECK_FALSE(is_mapped("libversion1.so"));
}

TEST_CASE("an object from before a reload is refused by the new version") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  const Value token = call("fixture::token");
  CHECK(call("fixture::read", {token}).to<int64_t>() == 1);
  scratch.build("version2");
  plugin.reload();
  CHECK_ERROR(ArgumentError, call("fixture::read", {token}),
              "fixture.Token was made by another version of librebuilt.so");
  CHECK(call("fixture::read", {call("fixture::token")}).to<int64_t>() == 2);
}

TEST_CASE("an allocator's exception is translated like a kernel's") {
  load_plugin(fixture("version1"));
  call("fixture::spoil_allocator");
  CHECK_ERROR(Error, make_tensor({1}), "the plugin's own error");
}

TEST_CASE("an exception outlives the plugin that threw it") {
  const Plugin plugin = load_plugin(fixture("version1"));
  const auto fail = find_operator("fixture::fail").typed<void(int64_t)>();
  const int64_t how = GENERATE(0, 1, 2);
  std::exception_ptr thrown;
  try {
    GENERATE(true, false) ? fail(how) : static_cast<void>(call("fixture::fail", {how}));
  } catch (...) {
    thrown = std::current_exception();
  }
  plugin.unload();
  CHECK_FALSE(is_mapped("libversion1.so"));
  const char* const messages[] = {"the plugin's own error", "a literal in the plugin", "one of opyard's own"};
  CHECK_ERROR(Error, std::rethrow_exception(thrown), messages[how]);
}

TEST_CASE("a reload takes the rebuilt file at the same path, and its kernels keep their place") {
  const PluginFolder scratch;
  Library host("fixture");
  host.impl("stacked", [] { return int64_t{7}; });
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  host.impl("stacked", [](Next<int64_t> next) { return -next(); });
  const auto stacked = find_operator("fixture::stacked").typed<int64_t()>();
  CHECK(stacked() == -71);

  auto old_tensor = call("fixture::blob").to<Tensor>();
  scratch.build("version2");
  CHECK(load_plugin(scratch.path) == plugin);
  CHECK(version() == 1);
  plugin.reload();
  CHECK(stacked() == -72);
  CHECK(find_overloads("fixture::only_in_2").size() == 1);
  CHECK(plugin.holders().size() == 1);
  old_tensor = {};
  CHECK(plugin.holders().empty());

  scratch.build("version1");
  plugin.reload();
  plugin.reload();
  CHECK(stacked() == -71);
  CHECK(find_overloads("fixture::only_in_2").empty());
  plugin.unload();
  CHECK_FALSE(is_mapped(scratch.folder));
}

TEST_CASE("a failed reload leaves the old version serving") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  scratch.build("unresolved");
  CHECK_ERROR(PluginError, plugin.reload(), "undefined symbol");
  std::filesystem::remove(scratch.path);
  CHECK_ERROR(PluginError, plugin.reload(), "no such file");
  CHECK(load_plugin(scratch.path) == plugin);

  Library host("fixture");
  const Registration conflict = host.def("only_in_2(int other) -> ()");
  scratch.build("version2");
  CHECK_ERROR(PluginError, plugin.reload(), "defined already");
  CHECK(version() == 1);
  conflict.remove();
  plugin.reload();
  CHECK(version() == 2);
}

TEST_CASE("a reloaded plugin finds what it links by $ORIGIN") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  std::filesystem::copy_file(fixture("dependency"), scratch.folder + "/libdependency.so");
  scratch.build("dependent");
  plugin.reload();
  CHECK(call("dependent::answer").to<int64_t>() == 42);
  CHECK(is_mapped(scratch.folder + "/libdependency.so"));
}

TEST_CASE("holders names the dynamic linker when only that keeps a library") {
  const Plugin plugin = load_plugin(fixture("sticky"));
  plugin.unload();
  check_mentions(plugin.holders().at(0), {"the dynamic linker"});
  plugin.reload();
  CHECK(version() == 1);
}
