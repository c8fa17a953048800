// Registering outside a plugin's load, and loading plugins, from C.

#include <atomic>
#include <thread>

#include "core/plugin/c_api/relay.h"
#include "core/plugin/plugin_folder.h"
#include "harness/catch.h"

using namespace opyard;
using std::int64_t;

namespace {

opyard_library* open_library() {
  opyard_library* library = nullptr;
  REQUIRE(c_host().open_library("main.go", 7, &library) == OPYARD_OK);
  return library;
}

/// A kernel that gives 42, and counts its destruction.
opyard_kernel answer(int* destructions = nullptr, const char* signature = "() -> int") {
  opyard_kernel kernel{
      .run =
          [](opyard_call* call) { return call->host->add_result(call, opyard_box_integer(OPYARD_INT, 42)); },
      .signature = signature,
      .user_data = destructions};
  if (destructions != nullptr) kernel.destroy = [](void* count) { ++*static_cast<int*>(count); };
  return kernel;
}

opyard_status add(opyard_library* library, const std::string& name, const opyard_kernel& kernel = answer()) {
  c_host().define(library, (name + "() -> int").c_str(), 0);
  return c_host().add_kernel(library, name.c_str(), nullptr, &kernel);
}

bool exists(std::string_view name) { return !find_overloads(name).empty(); }

}  // namespace

TEST_CASE("an open library's registrations last from their commit to its close") {
  const opyard_host& api = c_host();
  int destructions = 0;
  opyard_library* library = open_library();
  REQUIRE(add(library, "open::first", answer(&destructions)) == OPYARD_OK);
  CHECK_FALSE(exists("open::first"));
  REQUIRE(api.commit_library(library) == OPYARD_OK);
  CHECK(call("open::first").to<int64_t>() == 42);

  add(library, "open::second", answer(&destructions));
  REQUIRE(api.commit_library(library) == OPYARD_OK);
  CHECK(api.commit_library(library) == OPYARD_OK);
  CHECK(call("open::first") == call("open::second"));

  add(library, "open::never_committed", answer(&destructions));
  CHECK(destructions == 0);
  REQUIRE(api.close_library(library) == OPYARD_OK);
  CHECK(destructions == 3);
  for (const char* name : {"open::first", "open::second", "open::never_committed"}) CHECK_FALSE(exists(name));
}

TEST_CASE("a commit that is refused drops all since the last one, and nothing earlier") {
  const opyard_host& api = c_host();
  opyard_library* library = open_library();
  add(library, "open::kept");
  REQUIRE(api.commit_library(library) == OPYARD_OK);

  int destructions = 0;
  add(library, "open::dropped", answer(&destructions));
  SECTION("for a fault that its own call showed") {
    CHECK(api.define(library, "open::broken(", 0) == OPYARD_REGISTRATION_ERROR);
    CHECK(api.define(library, nullptr, 0) == OPYARD_ARGUMENT_ERROR);
    CHECK_STATUS(OPYARD_REGISTRATION_ERROR, api.commit_library(library), "open::broken(");
  }
  SECTION("for one that only the whole shows") {
    CHECK(add(library, "open::misfit", answer(nullptr, "() -> float")) == OPYARD_OK);
    CHECK_STATUS(OPYARD_REGISTRATION_ERROR, api.commit_library(library), "open::misfit", "main.go:7");
  }
  CHECK(destructions == 1);

  add(library, "open::later");
  CHECK(api.commit_library(library) == OPYARD_OK);
  CHECK(exists("open::kept"));
  CHECK(exists("open::later"));
  CHECK_FALSE(exists("open::dropped"));
  CHECK(api.close_library(library) == OPYARD_OK);
}

TEST_CASE("a library that has been closed is refused, even once another is open") {
  const opyard_host& api = c_host();
  opyard_library* closed = open_library();
  REQUIRE(api.close_library(closed) == OPYARD_OK);
  opyard_library* other = open_library();

  int destructions = 0;
  CHECK_STATUS(OPYARD_REGISTRATION_ERROR, add(closed, "open::late", answer(&destructions)), "not open");
  CHECK(destructions == 1);
  CHECK_STATUS(OPYARD_REGISTRATION_ERROR, api.commit_library(closed), "has been closed");
  CHECK_STATUS(OPYARD_REGISTRATION_ERROR, api.close_library(closed), "has been closed");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.commit_library(nullptr), "'library' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.open_library(nullptr, 0, &closed), "'file' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.open_library("", 0, nullptr), "'library' is null");
  CHECK(api.close_library(nullptr) == OPYARD_OK);
  CHECK(api.commit_library(other) == OPYARD_OK);
  CHECK(api.close_library(other) == OPYARD_OK);
}

TEST_CASE("a library that is opened during a plugin's load is independent of that load") {
  opyard_library* own = nullptr;
  {
    const RelayedPlugin plugin([&](const opyard_host& host, opyard_library* library) {
      own = open_library();
      CHECK(host.define(own, "open::broken(", 0) != OPYARD_OK);
      CHECK(host.commit_library(own) != OPYARD_OK);
      add(own, "open::own");
      CHECK(host.commit_library(own) == OPYARD_OK);
      CHECK_STATUS(OPYARD_REGISTRATION_ERROR, host.close_library(library), "not from open_library");
      return add(library, "c::loaded");
    });
    CHECK(exists("c::loaded"));
  }
  CHECK(exists("open::own"));
  CHECK(c_host().close_library(own) == OPYARD_OK);
}

TEST_CASE("a kernel may close its own library") {
  static opyard_library* library = nullptr;
  library = open_library();
  int destructions = 0;
  opyard_kernel kernel = answer(&destructions);
  kernel.run = [](opyard_call* call) {
    call->host->close_library(library);
    return call->host->add_result(call, opyard_box_integer(OPYARD_INT, *static_cast<int*>(call->user_data)));
  };
  add(library, "open::last", kernel);
  REQUIRE(c_host().commit_library(library) == OPYARD_OK);
  CHECK(call("open::last").to<int64_t>() == 0);
  CHECK(destructions == 1);
  CHECK_FALSE(exists("open::last"));
}

TEST_CASE("threads share an open library, and a close leaves nothing of their commits", "[threads]") {
  const opyard_host& api = c_host();
  opyard_library* library = open_library();
  std::atomic<int> commits = 0;
  std::vector<std::thread> threads;
  for (const std::string name : {"shared::a", "shared::b", "shared::c"}) {
    threads.emplace_back([&, name] {
      for (int i = 0; add(library, name + std::to_string(i % 50)) == OPYARD_OK; ++i) {
        api.commit_library(library);
        ++commits;
      }
    });
  }
  while (commits < 100) std::this_thread::yield();
  opyard_value names{};
  CHECK(api.list_operators("shared", &names) == OPYARD_OK);
  CHECK(names.size >= 34);
  api.release(&names);

  CHECK(api.close_library(library) == OPYARD_OK);
  for (std::thread& thread : threads) thread.join();
  REQUIRE(api.list_operators("shared", &names) == OPYARD_OK);
  CHECK(detail::adopt_value(names).items().empty());
}

TEST_CASE("C loads, reloads and unloads a plugin") {
  const opyard_host& api = c_host();
  const PluginFolder folder;
  folder.build("c_version1");
  opyard_plugin_handle* plugin = nullptr;
  REQUIRE(api.load_plugin(folder.path.c_str(), &plugin) == OPYARD_OK);
  CHECK(call("c_fixture::version").to<int64_t>() == 1);
  opyard_plugin_handle* again = nullptr;
  CHECK(api.load_plugin(folder.path.c_str(), &again) == OPYARD_OK);
  CHECK(again == plugin);

  folder.build("c_future_abi");
  CHECK_STATUS(OPYARD_ERROR, api.reload_plugin(plugin), "cannot load", "use a newer opyard");
  CHECK(call("c_fixture::version").to<int64_t>() == 1);
  folder.build("c_version2");
  CHECK(api.reload_plugin(plugin) == OPYARD_OK);
  CHECK(call("c_fixture::version").to<int64_t>() == 2);

  CHECK(api.unload_plugin(plugin) == OPYARD_OK);
  CHECK_FALSE(exists("c_fixture::version"));
  CHECK(api.unload_plugin(plugin) == OPYARD_OK);
  CHECK(api.reload_plugin(plugin) == OPYARD_OK);
  CHECK(call("c_fixture::version").to<int64_t>() == 2);
  CHECK(api.unload_plugin(plugin) == OPYARD_OK);
}

TEST_CASE("C is told of a plugin that is missing, and of a handle that is none") {
  const opyard_host& api = c_host();
  opyard_plugin_handle* plugin = nullptr;
  CHECK_STATUS(OPYARD_ERROR, api.load_plugin("absent", &plugin), "cannot load absent", "OPYARD_PLUGIN_PATH");
  CHECK(plugin == nullptr);
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.load_plugin(nullptr, &plugin), "'path_or_name' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.load_plugin(fixture("c_version1").c_str(), nullptr), "'plugin'");
  CHECK_FALSE(exists("c_fixture::version"));
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.unload_plugin(nullptr), "'plugin' is null");
  CHECK_STATUS(OPYARD_ARGUMENT_ERROR, api.reload_plugin(reinterpret_cast<opyard_plugin_handle*>(&plugin)),
               "not from load_plugin");
}
