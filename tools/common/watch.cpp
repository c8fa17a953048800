#include "tools/common/watch.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

#include <opyard/detail/child_process.h>
#include <opyard/detail/format.h>
#include <opyard/plugin/source.h>

#include "tools/common/output.h"
#include "tools/common/program.h"

namespace opyard::tools {
namespace {

constexpr std::chrono::milliseconds poll_interval(100);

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

  /// Likewise for paths that each end in a null.
  void add_listed(const std::string& list) {
    std::istringstream paths(list);
    for (std::string path; std::getline(paths, path, '\0');) stamps_.try_emplace(path, stamp_of(path));
  }

  /// The first file that has changed, if any. It waits until all have stopped changing: a save or a link
  /// takes several steps.
  std::optional<std::string> settled_change(std::span<const std::string> plugins) {
    std::optional<std::string> first = next_change(plugins);
    for (bool is_changing = first.has_value(); is_changing; is_changing = next_change(plugins).has_value())
      std::this_thread::sleep_for(poll_interval);
    return first;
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

/// What the child of a round does. Once the plugins have loaded, it writes their files to `list` and closes
/// it.
[[noreturn]] void play_round(std::string_view program, std::span<const std::string> plugins,
                             const std::function<void()>& body, int list) noexcept {
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);  // So that a crash loses no result that came before it.
  try {
    std::string files;
    for (const std::string& plugin : plugins) {
      load_plugin(plugin);
      for (const std::string& path : plugin_files(plugin)) files.append(path).push_back('\0');
    }
    if (write(list, files.data(), files.size()) != std::ssize(files)) _exit(exit_refused);
    close(list);
    body();
    flush_output();
  } catch (const OutputClosed&) {
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    report(program, error.what());
  }
  std::fflush(nullptr);
  _exit(exit_done);
}

/// A child process that loads the plugins and runs the body. It is killed if it outlasts this.
class Round {
 public:
  Round(std::string_view program, std::span<const std::string> plugins, const std::function<void()>& body) {
    std::array<int, 2> ends{};
    const pid_t parent = getpid();
    child_ = pipe2(ends.data(), O_CLOEXEC) == 0 ? detail::fork_for_kernels() : -1;
    if (child_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (child_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(exit_done);
      close(ends[0]);
      play_round(program, plugins, body, ends[1]);
    }
    close(ends[1]);
    list_ = ends[0];
  }
  Round(const Round&) = delete;
  Round& operator=(const Round&) = delete;
  ~Round() {
    close(list_);
    if (child_ == 0) return;
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  bool is_loading() const { return list_ >= 0; }
  bool is_running() const { return child_ != 0; }

  /// Waits a moment. Gives `files` the child's list when that has come.
  void wait(std::string& files) {
    pollfd readable{list_, POLLIN, 0};
    for (int patience = poll_interval.count(); poll(&readable, 1, patience) > 0; patience = 0) {
      std::array<char, 4096> buffer{};
      if (const ssize_t count = read(list_, buffer.data(), buffer.size()); count > 0) {
        received_.append(buffer.data(), count);
        continue;
      }
      close(std::exchange(list_, -1));
      if (!received_.empty()) files = received_;
      return;
    }
  }

  /// Nothing while it runs. Then, once, what ended it, which is empty if it came to its end. Throws
  /// OutputClosed.
  std::optional<std::string> take_end() {
    int status = 0;
    if (child_ == 0 || waitpid(child_, &status, WNOHANG) == 0) return std::nullopt;
    child_ = 0;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) throw OutputClosed();
    if (WIFSIGNALED(status)) return fmt::format("the run crashed ({})", strsignal(WTERMSIG(status)));
    return status == 0 ? "" : fmt::format("the run ended its process, with status {}", WEXITSTATUS(status));
  }

 private:
  pid_t child_ = 0;
  int list_ = -1;
  std::string received_;
};

}  // namespace

void run_watching(std::string_view program, std::span<const std::string> plugins,
                  const std::function<void()>& body) {
  if (plugins.empty()) throw UsageError("--watch needs a --plugin to watch");
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, a child would leave no status.
  flush_output();
  std::string compiler_files;  // Of the last round that loaded.
  for (;;) {
    WatchedFiles files;
    // Before they are read, so that an edit during this round starts another.
    files.add_those_of(plugins);
    files.add_listed(compiler_files);
    Round round(program, plugins, body);
    std::optional<std::string> changed;
    while (!changed) {
      const bool was_loading = round.is_loading();
      const std::optional<std::string> end = round.take_end();
      round.wait(compiler_files);
      if (was_loading) files.add_listed(compiler_files);
      if (end && !end->empty()) report(program, *end);
      if (end) report(program, "watching for changes. Press Ctrl-C to stop.");
      changed = files.settled_change(plugins);
    }
    // A compilation that was killed would leave its folder behind, so it gets a few seconds.
    for (int turn = 0; turn < 30 && round.is_loading(); ++turn) round.wait(compiler_files);
    const bool is_cut_short = round.is_running() && !round.take_end();
    report(program, *changed + (is_cut_short ? " changed, so the unfinished run is stopped" : " changed"));
  }
}

}  // namespace opyard::tools
