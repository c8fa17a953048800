#include <dlfcn.h>
#include <sys/ptrace.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

#include <opyard/library.h>
#include <opyard/registry/snapshot.h>

#include "core/plugin/plugin_folder.h"
#include "core/plugin/registry_outline.h"
#include "harness/catch.h"
#include "harness/child.h"
#include "harness/process.h"

using namespace opyard;
using std::int64_t;

namespace {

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
  for (int attempt = 0; attempt < 2; ++attempt)
    CHECK_ERROR(PluginError, load_plugin(fixture("dependency")), "linked into this program");
}

TEST_CASE("a plugin that links a loaded plugin shares it") {
  load_plugin(fixture("dependency"));
  load_plugin(fixture("dependent"));
  CHECK(call("dependent::answer").to<int64_t>() == 42);
  for (const Snapshot::Operator& op : take_snapshot().operators) CHECK(op.kernels.size() == 1);
}

TEST_CASE("$ORIGIN is the plugin's folder in an RPATH too, whatever the folder is called") {
  const PluginFolder scratch;
  const std::string folder = scratch.folder + GENERATE("/plain", "/12:30");
  std::filesystem::create_directories(folder + "/linked");
  std::filesystem::copy_file(fixture("dependency"), folder + "/linked/libdependency.so");
  std::filesystem::copy_file(fixture("dependent_by_rpath"), folder + "/libplugin.so");
  // A library that has been linked once stays, so each folder gets a process of its own.
  CHECK(holds_in_child([&] {
    load_plugin(folder + "/libplugin.so");
    return call("dependent::answer").to<int64_t>() == 42 && is_mapped(folder + "/linked/libdependency.so");
  }));
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 2);
}

TEST_CASE("a plugin knows where its file is, and dlopen finds it there") {
  const Plugin plugin = load_plugin(fixture("version1"));
  CHECK(call("fixture::file").to<std::string>() == plugin.path());
  CHECK(call("fixture::origin").to<std::string>() == FIXTURES);
}

TEST_CASE(
    "a plugin that loads under a debugger keeps the name that the debugger saw, and can be read there") {
  const pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) _exit(77);
    raise(SIGSTOP);
    const Plugin plugin = load_plugin(fixture("version1"));
    call("fixture::count");
    plugin.reload();
    const auto name = call("fixture::file").to<std::string>();
    const bool is_whole = std::filesystem::file_size(name) >= std::filesystem::file_size(plugin.path());
    _exit(name != plugin.path() && is_whole && call("fixture::count").to<int64_t>() == 2 ? 0 : 1);
  }
  int status = 0;
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
    if (WSTOPSIG(status) != SIGSTOP && WSTOPSIG(status) != SIGTRAP) kill(child, SIGKILL);
    ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
  }
  REQUIRE(WIFEXITED(status));
  if (WEXITSTATUS(status) == 77) {
    WARN("this system allows no tracing");
  } else {
    CHECK(WEXITSTATUS(status) == 0);
  }
}

TEST_CASE("a plugin of an older C++ ABI is told so, although it needs symbols that are gone") {
  const std::string cause = one_line_cause(fixture("old_abi_symbols"));
  check_mentions(cause, {"C++ ABI version 2", "compile it again"});
  CHECK(cause.find("undefined") == std::string::npos);
}

TEST_CASE("a dependency of another C++ ABI fails the load until it is compiled again") {
  const PluginFolder scratch;
  const std::string dependency = scratch.folder + "/libdependency.so";
  scratch.build("dependent");
  for (const char* old : {"old_abi", "old_abi_symbols"}) {
    std::filesystem::copy_file(fixture(old), dependency);
    for (int attempt = 0; attempt < 2; ++attempt)
      check_mentions(one_line_cause(scratch.path), {dependency, "C++ ABI version 2", "compile it again"});
    CHECK_FALSE(is_mapped(scratch.folder));
    std::filesystem::remove(dependency);
  }
  std::filesystem::copy_file(fixture("dependency"), dependency);
  load_plugin(scratch.path);
  CHECK(call("dependent::answer").to<int64_t>() == 42);
}

TEST_CASE("a linked library of another C++ ABI is reported, once and then in the errors that it explains") {
  const PluginFolder scratch;
  const std::string library = scratch.folder + "/libdependency.so";
  std::filesystem::copy_file(fixture("old_abi"), library);
  REQUIRE(dlopen(library.c_str(), RTLD_NOW) != nullptr);
  CHECK_ERROR(RegistrationError, call("archived::f"), "libdependency.so were refused", "C++ ABI version 2");
  CHECK(call("archived::f").to<int64_t>() == 3);
  CHECK_ERROR(LookupError, call("old::f"), "libdependency.so failed to load", "compile it again");
  scratch.build("dependent");
  check_mentions(one_line_cause(scratch.path), {"it links " + library, "C++ ABI version 2"});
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
