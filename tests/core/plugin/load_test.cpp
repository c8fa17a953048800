#include <atomic>
#include <cstdlib>
#include <thread>

#include <opyard/library.h>
#include <opyard/registry/snapshot.h>

#include "core/plugin/plugin_folder.h"
#include "support/catch.h"
#include "support/process.h"

using namespace opyard;
using std::int64_t;

namespace {

/// Enough of the registry to tell whether anything was left behind.
std::string registry_outline() {
  const Snapshot snapshot = take_snapshot();
  std::string text =
      std::to_string(snapshot.key_space.keys.size()) + " " + std::to_string(snapshot.fallbacks.size());
  for (const auto& op : snapshot.operators)
    text += " " + op.schema.value_or(op.name) + std::to_string(op.kernels.size());
  return text;
}

std::string one_line_cause(const std::string& path) {
  std::string message = message_of<PluginError>([&] { load_plugin(path); });
  CHECK(message.find('\n') == std::string::npos);
  CHECK(message.starts_with("cannot load " + path + ": "));
  return message;
}

}  // namespace

TEST_CASE("a plugin's operators are called by name, and show their owner") {
  const Plugin plugin = load_plugin(fixture("version1"));
  CHECK(plugin.is_loaded());
  CHECK(call("fixture::version").to<int64_t>() == 1);
  const Snapshot::Operator op = take_snapshot().operators.back();
  CHECK(op.owner == "libversion1.so");
  check_mentions(op.kernels.at(0).location, {"versioned.cpp:"});
}

TEST_CASE("loading one file twice gives the same plugin") {
  const PluginFolder scratch;
  std::filesystem::create_symlink(fixture("version1"), scratch.path);
  const Plugin plugin = load_plugin(fixture("version1"));
  const std::string once = registry_outline();
  CHECK(load_plugin(fixture("version1")) == plugin);
  CHECK(load_plugin(scratch.path) == plugin);
  CHECK(registry_outline() == once);
}

TEST_CASE("a load that fails leaves the registry unchanged, and a retry works") {
  setenv("OPYARD_PLUGIN_PATH", FIXTURES, 1);
  std::string fault;
  Library host("host");
  host.def("fault() -> str", [&] { return fault; }, {"host.cpp", 5});
  const std::string before = registry_outline();
  const auto check_refused = [&](const std::string& how, std::initializer_list<std::string_view> parts) {
    fault = how;
    check_mentions(message_of<PluginError>([] { load_plugin("faulty"); }), parts);
    CHECK(registry_outline() == before);
    CHECK_FALSE(is_mapped("libfaulty.so"));
  };
  check_refused("schema",
                {"host::fault is defined already", "plugin_test, host.cpp:5", "libfaulty.so, faulty.cpp:"});
  check_refused("signature", {"faulty::f", "'a' is float in the schema, but int"});
  check_refused("syntax", {"flaot"});
  check_refused("recurse", {"it is being loaded"});
  check_refused("throw own", {"no std::exception"});
  check_refused("throw", {"libfaulty.so: halfway"});
  CHECK_ERROR(LookupError, call("faulty::fine"), "libfaulty.so failed to load: halfway");

  fault = "none";
  load_plugin("faulty");
  CHECK(call("faulty::fine").to<int64_t>() == 1);
  CHECK(call("host::fault").to<std::string>() == "overridden");
  CHECK(message_of<LookupError>([] { call("faulty::absent"); }) == "there is no operator faulty::absent.");
}

TEST_CASE("each kind of wrong file has its own one-line cause") {
  const PluginFolder scratch;
  check_mentions(one_line_cause(scratch.path), {"there is no such file"});
  check_mentions(one_line_cause(scratch.folder), {"not a shared library"});
  std::ofstream(scratch.path) << "some text";
  check_mentions(one_line_cause(scratch.path), {"not a shared library"});
  scratch.build("version1");
  std::filesystem::resize_file(scratch.path, 5000);
  check_mentions(one_line_cause(scratch.path), {"cut short"});
  check_mentions(one_line_cause(fixture("no_plugin")), {"no opyard plugin"});
  check_mentions(one_line_cause(fixture("future_abi")), {"C++ ABI version 999", "compile it again"});
  check_mentions(one_line_cause(fixture("unresolved")), {"undefined symbol: function_that_nobody_defines"});
  CHECK_ERROR(LookupError, call("unresolved::f"), "libunresolved.so failed to load: undefined symbol");
}

TEST_CASE("a short name is sought on the plugin path, and never in the current directory") {
  const PluginFolder scratch;
  scratch.build("version1");
  std::filesystem::current_path(scratch.folder);
  setenv("OPYARD_PLUGIN_PATH", ":/nowhere::", 1);
  CHECK_ERROR(PluginError, load_plugin("rebuilt"), "no plugin of that name is in /nowhere, ",
              "OPYARD_PLUGIN_PATH");
  CHECK_ERROR(PluginError, load_plugin("librebuilt.so"), "write ./librebuilt.so");
  CHECK_ERROR(PluginError, load_plugin(""), "not a file's name");

  setenv("OPYARD_PLUGIN_PATH", ("/nowhere:" + scratch.folder).c_str(), 1);
  const Plugin plugin = load_plugin("rebuilt");
  CHECK(plugin.path() == scratch.path);
  CHECK(load_plugin("librebuilt.so") == plugin);
  CHECK(load_plugin("./librebuilt.so") == plugin);
  std::filesystem::current_path("/");
}

TEST_CASE("what a plugin links is found by $ORIGIN, registered, and kept") {
  const Plugin plugin = load_plugin(fixture("dependent"));
  CHECK(call("dependent::answer").to<int64_t>() == 42);
  plugin.unload();
  CHECK_FALSE(is_mapped("libdependent.so"));
  CHECK(call("dependency::answer").to<int64_t>() == 42);
  CHECK_ERROR(PluginError, load_plugin(fixture("dependency")), "linked into this program");
}

TEST_CASE("a call by name never chooses among only some of a plugin's overloads", "[threads]") {
  Library host("crowd");
  host.def("f.Any(Any x) -> str", [](ValueView) { return std::string("Any"); });
  std::atomic<int> wrong = 0;
  {
    const std::jthread caller([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) wrong += call("crowd::f", {1}).to<std::string>() == "float" ? 1 : 0;
    });
    load_plugin(fixture("crowd"));
  }
  CHECK(wrong == 0);
  CHECK(call("crowd::f", {1}).to<std::string>() == "int");
}

TEST_CASE("a kernel in a static archive is registered") { CHECK(call("archived::f").to<int64_t>() == 3); }

TEST_CASE("a program exits cleanly with plugins loaded and tensors in statics") {
  const char* mode = GENERATE("keep", "unload", "own static");
  const ProcessResult result = run_process({EXIT_PROGRAM, fixture("version1"), mode});
  CHECK(result.status == 0);
  CHECK(result.out == "42\n");
  CHECK(result.err.empty());
}
