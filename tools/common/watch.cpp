#include "tools/common/watch.h"

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include <opyard/plugin/source.h>

#include "tools/common/output.h"
#include "tools/common/program.h"

namespace opyard::tools {
namespace {

/// Files are polled by path. Unlike inotify, that follows a file or folder that is replaced by a rename, and
/// works on network file systems.
class WatchedFiles {
 public:
  /// A file that is watched already keeps the state in which it was first seen.
  void add_those_of(std::span<const std::string> plugins) {
    for (const std::string& plugin : plugins) {
      try {
        for (const std::string& path : plugin_files(plugin)) stamps_.try_emplace(path, stamp_of(path));
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): loading it reports that it is missing.
      }
    }
  }

  /// Returns the first file that changed, once all have stopped changing: a save or a link takes several
  /// steps.
  std::string wait_for_change(std::span<const std::string> plugins) {
    std::optional<std::string> first;
    for (;;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      const std::optional<std::string> changed = next_change(plugins);
      if (first && !changed) return *first;
      if (!first) first = changed;
    }
  }

 private:
  using Stamp = std::tuple<ino_t, off_t, std::int64_t, std::int64_t>;

  static Stamp stamp_of(const std::string& path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) return {};
    return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  }

  std::optional<std::string> next_change(std::span<const std::string> plugins) {
    std::optional<std::string> changed;
    // A short name leads to a file only once that has been built.
    for (const std::string& plugin : plugins) {
      if (plugin.find_first_of("/.") != std::string::npos) continue;
      const std::size_t known = stamps_.size();
      add_those_of({&plugin, 1});
      if (stamps_.size() > known) changed = plugin;
    }
    for (auto& [path, stamp] : stamps_) {
      if (const Stamp now = stamp_of(path); std::exchange(stamp, now) != now && !changed) changed = path;
    }
    return changed;
  }

  std::map<std::string, Stamp> stamps_;
};

}  // namespace

void run_watching(std::string_view program, std::span<const std::string> plugins,
                  const std::function<void()>& body) {
  if (plugins.empty()) throw UsageError("--watch needs a --plugin to watch");
  std::vector<std::optional<Plugin>> loaded(plugins.size());
  for (;;) {
    WatchedFiles files;
    files.add_those_of(plugins);  // Before they are read, so that an edit during this round starts another.
    try {
      for (std::size_t i = 0; i < plugins.size(); ++i) {
        if (loaded[i]) {
          loaded[i]->reload();
        } else {
          loaded[i] = load_plugin(plugins[i]);
        }
      }
      files.add_those_of(plugins);  // The compiler may have found more.
      body();
    } catch (const OutputClosed&) {
      throw;
    } catch (const std::exception& error) {
      flush_output();
      report(program, error.what());
    }
    flush_output();
    report(program, "watching for changes. Press Ctrl-C to stop.");
    report(program, files.wait_for_change(plugins) + " changed");
  }
}

}  // namespace opyard::tools
