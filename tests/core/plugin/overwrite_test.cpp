// Writing into the file of a loaded plugin, as cp does.

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cerrno>
#include <thread>

#include <opyard/library.h>

#include "core/plugin/plugin_folder.h"
#include "harness/catch.h"
#include "harness/scratch_folder.h"

using namespace opyard;
using std::int64_t;

namespace {

bool has_memory_files = true;

int64_t loaded_version() { return call("fixture::version").to<int64_t>(); }
int64_t count() { return call("fixture::count").to<int64_t>(); }

/// In its scope no file can be written, so no plugin can be copied.
class NoWrites {
 public:
  NoWrites() {
    getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit none{0, old_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &none);
  }
  NoWrites(const NoWrites&) = delete;
  NoWrites& operator=(const NoWrites&) = delete;
  ~NoWrites() { setrlimit(RLIMIT_FSIZE, &old_); }

 private:
  rlimit old_{};
};

}  // namespace

// libopyard calls this one, which can stand for a sandbox's refusal.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int memfd_create(const char* name, unsigned flags) noexcept {
  if (has_memory_files) return static_cast<int>(syscall(SYS_memfd_create, name, flags));
  errno = ENOSYS;
  return -1;
}

TEST_CASE("an overwritten plugin goes on serving, and a reload takes the new version") {
  const std::string prefix = GENERATE("", "c_");
  const auto served = [&] { return call(prefix + "fixture::version").to<int64_t>(); };
  const PluginFolder scratch;
  scratch.build(prefix + "version1");
  const Plugin plugin = load_plugin(scratch.path);
  std::filesystem::resize_file(scratch.path, 0);
  CHECK(served() == 1);
  for (const int64_t next : {2, 1, 2}) {
    const auto time = std::filesystem::last_write_time(scratch.path);
    scratch.overwrite(prefix + "version" + std::to_string(next));
    std::filesystem::last_write_time(scratch.path, time);
    CHECK(served() == 3 - next);
    CHECK(load_plugin(scratch.path) == plugin);
    plugin.reload();
    CHECK(served() == next);
  }
  plugin.unload();
  CHECK_FALSE(is_mapped(scratch.folder));
}

TEST_CASE("a program that opens a loaded plugin by another name gets that plugin") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  const std::filesystem::path link = std::filesystem::path(scratch.path).replace_filename("link.so");
  std::filesystem::create_symlink(scratch.path, link);
  for (const char* next : {"version2", "version1"}) {
    void* const handle = dlopen(link.c_str(), RTLD_NOW | RTLD_NOLOAD);
    REQUIRE(handle != nullptr);
    dlclose(handle);
    scratch.overwrite(next);
    plugin.reload();
    CHECK("version" + std::to_string(loaded_version()) == next);
  }
  plugin.unload();
  CHECK_FALSE(is_mapped(scratch.folder));
}

TEST_CASE("statics stay for as long as the file's contents do") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  CHECK(count() == 1);
  plugin.reload();
  CHECK(count() == 2);
  scratch.overwrite("version1");
  plugin.reload();
  CHECK(count() == 3);
  scratch.overwrite("version2");
  plugin.reload();
  CHECK(count() == 1);
}

TEST_CASE("a half-written file is refused, and the old version goes on serving") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  const std::uintmax_t size = std::filesystem::file_size(fixture("version2"));
  for (const std::uintmax_t written : {100, 5000, 20000}) {
    scratch.overwrite("version2");
    std::filesystem::resize_file(scratch.path, written);
    CHECK_ERROR(PluginError, plugin.reload(), "still being written");
    std::filesystem::resize_file(scratch.path, size);
    CHECK_THROWS_AS(plugin.reload(), PluginError);
    CHECK(loaded_version() == 1);
  }
}

TEST_CASE("a reload takes a whole version or none while the file is being overwritten", "[threads]") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  {
    const std::jthread writer([&](const std::stop_token& stop) {
      for (int round = 0; !stop.stop_requested(); ++round) {
        scratch.overwrite(round % 2 == 0 ? "version2" : "version1");
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
    });
    for (int round = 0; round < 300; ++round) {
      try {
        plugin.reload();
      } catch (const PluginError& error) {
        const std::string message = error.what();
        REQUIRE((message.ends_with("still being written?") || message.ends_with("not a shared library")));
      }
      REQUIRE(loaded_version() == 1 + static_cast<int64_t>(find_overloads("fixture::only_in_2").size()));
    }
  }
  plugin.unload();
  CHECK_FALSE(is_mapped(scratch.folder));
}

TEST_CASE("a new file is not taken for a loaded plugin whose file was deleted") {
  const PluginFolder scratch;
  scratch.build("version1");
  const Plugin first = load_plugin(scratch.path);
  std::filesystem::remove(scratch.path);
  std::filesystem::copy_file(fixture("c_version2"), scratch.folder + "/libother.so");
  CHECK(load_plugin(scratch.folder + "/libother.so") != first);
}

TEST_CASE("a plugin with much debugging information loads without it") {
  const PluginFolder scratch;
  scratch.build("version1");
  std::filesystem::resize_file(scratch.path, std::filesystem::file_size(scratch.path) + (4 << 20));
  load_plugin(scratch.path);
  CHECK(loaded_version() == 1);
}

TEST_CASE("without files in memory the copy is in a temporary folder, where nothing is left") {
  const ScratchFolder temporary;
  const PluginFolder scratch;
  has_memory_files = false;
  setenv("TMPDIR", temporary.path().c_str(), 1);
  scratch.build("version1");
  const Plugin plugin = load_plugin(scratch.path);
  CHECK(is_mapped(temporary.path()));
  CHECK(std::filesystem::is_empty(temporary.path()));
  CHECK(call("fixture::origin").to<std::string>() == scratch.folder);

  setenv("TMPDIR", "/nowhere", 1);
  scratch.overwrite("version2");
  CHECK(loaded_version() == 1);
  plugin.reload();
  CHECK(loaded_version() == 2);
  CHECK_FALSE(is_mapped(temporary.path()));
}

TEST_CASE("with no place for a copy a plugin still loads, and outlasts its file") {
  const PluginFolder scratch;
  scratch.build("version1");
  const auto load = [&] {
    const NoWrites confined;
    return load_plugin(scratch.path);
  };
  const Plugin plugin = load();
  const auto reload = [&] {
    const NoWrites confined;
    plugin.reload();
  };
  CHECK(count() == 1);
  reload();
  scratch.overwrite("version2");
  CHECK(count() == 2);
  CHECK_ERROR(PluginError, reload(), "it was overwritten", "replace the file");
  CHECK(loaded_version() == 1);
  scratch.build("version2");
  reload();
  CHECK(loaded_version() == 2);
  plugin.unload();
  CHECK_FALSE(is_mapped(scratch.folder));
}
