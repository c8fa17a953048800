// Each allocation of a load, a reload and an unload fails in turn.

#include <cstdlib>
#include <optional>
#include <thread>

#include <opyard/c_api.h>
#include <opyard/library.h>

#include "core/plugin/plugin_folder.h"
#include "core/plugin/registry_outline.h"
#include "harness/catch.h"
#include "harness/failing_allocations.h"

using namespace opyard;
using std::int64_t;

namespace {

/// Repeats `action` with one more allocation each time, until it has enough. `check` follows each failure.
template <class Action, class Check>
void fail_each_allocation(const Action& action, const Check& check) {
  const std::ptrdiff_t files = open_files();
  long successes = 0;
  for (; runs_out_of_memory(successes, action); ++successes) {
    INFO("after " << successes << " allocations");
    REQUIRE(open_files() == files);
    check();
  }
  CHECK(successes > 0);
}

}  // namespace

TEST_CASE("a load, a reload or an unload that runs out of memory changes nothing", "[threads]") {
  const std::string prefix = GENERATE("", "c_");
  const auto version = [&] { return call(prefix + "fixture::version").to<int64_t>(); };
  const PluginFolder scratch;
  scratch.build(prefix + "version1");
  std::optional<Plugin> plugin;
  std::string before = registry_outline();
  fail_each_allocation([&] { plugin = load_plugin(scratch.path); },
                       [&] {
                         REQUIRE(registry_outline() == before);
                         REQUIRE_FALSE(is_mapped(scratch.folder));
                       });

  before = registry_outline();
  const auto check_unchanged = [&](int64_t expected) {
    REQUIRE(registry_outline() == before);
    REQUIRE(version() == expected);
    REQUIRE(plugin->is_loaded());
    // On another thread, which would wait for ever for a lock that this one had kept.
    std::vector<std::string> holders;
    std::thread([&] { holders = plugin->holders(); }).join();
    REQUIRE(holders.empty());
  };
  fail_each_allocation([&] { plugin->reload(); }, [&] { check_unchanged(1); });
  scratch.overwrite(prefix + "version2");
  fail_each_allocation([&] { plugin->reload(); }, [&] { check_unchanged(1); });
  before = registry_outline();
  fail_each_allocation([&] { plugin->unload(); }, [&] { check_unchanged(2); });
  CHECK(find_overloads(prefix + "fixture::version").empty());
  CHECK_FALSE(is_mapped(scratch.folder));
}

TEST_CASE("statics stay through reloads of an unchanged file that run out of memory") {
  const Plugin plugin = load_plugin(fixture("version1"));
  int64_t calls = 0;
  fail_each_allocation([&] { plugin.reload(); },
                       [&] { REQUIRE(call("fixture::count").to<int64_t>() == ++calls); });
}

TEST_CASE("what a C plugin has made is destroyed once when its load runs out of memory") {
  static int alive = 0;
  setenv("COUNTER", std::to_string(reinterpret_cast<std::uintptr_t>(&alive)).c_str(), 1);
  const std::string path = fixture("c_counting");
  fail_each_allocation([&] { load_plugin(path); }, [] { REQUIRE(alive == 0); });
  CHECK(alive == 2);
  load_plugin(path).unload();
  CHECK(alive == 0);
}

TEST_CASE("a host's user data is destroyed once when registering it runs out of memory") {
  const opyard_host* const host = opyard_get_host(OPYARD_C_ABI_VERSION);
  opyard_status status = OPYARD_ERROR;
  long successes = 0;
  for (; status != OPYARD_OK; ++successes) {
    int destroyed = 0;
    const opyard_kernel kernel{.run = host->run_on_cpu,
                               .signature = "(Tensor x) -> Tensor",
                               .user_data = &destroyed,
                               .destroy = [](void* count) { ++*static_cast<int*>(count); }};
    opyard_library* library = nullptr;
    REQUIRE(host->open_library(__FILE__, __LINE__, &library) == OPYARD_OK);
    {
      const FailingAllocations failing(successes);
      status = host->add_kernel(library, "hosted::same", "CPU", &kernel);
    }
    REQUIRE(host->close_library(library) == OPYARD_OK);
    REQUIRE(destroyed == 1);
    REQUIRE(successes < 1000);
  }
  CHECK(successes > 1);
}

TEST_CASE("a dependency's blocks are not lost when memory runs out") {
  const std::string path = fixture("dependent");
  fail_each_allocation([&] { load_plugin(path); }, [] { REQUIRE_FALSE(is_mapped("libdependent.so")); });
  CHECK(call("dependent::answer").to<int64_t>() == 42);
  CHECK(call("dependency::answer").to<int64_t>() == 42);
}
