#include "harness/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string_view>
#include <system_error>

#include "harness/scratch_file.h"

namespace {

constexpr int signal_status_base = 128;

std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

void inherit_environment(std::vector<std::string>& entries) {
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string_view entry = *inherited;
    const std::string_view name = entry.substr(0, entry.find('=') + 1);
    if (std::ranges::none_of(entries, [&](const std::string& own) { return own.starts_with(name); })) {
      entries.emplace_back(entry);
    }
  }
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command, ProcessOptions options) {
  // Files, unlike pipes, cannot fill up while this process waits.
  const ScratchFile in(options.input);
  const ScratchFile out;
  const ScratchFile err;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in.path().c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.path().c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.path().c_str(), O_WRONLY, 0);
  if (options.output >= 0) posix_spawn_file_actions_adddup2(&actions, options.output, STDOUT_FILENO);

  inherit_environment(options.environment);
  pid_t child = 0;
  const int error = posix_spawn(&child, command.front().c_str(), &actions, nullptr,
                                null_terminated(command).data(), null_terminated(options.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());

  int status = 0;
  if (::waitpid(child, &status, 0) < 0) throw std::system_error(errno, std::generic_category(), "waitpid");
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : signal_status_base + WTERMSIG(status),
          .out = out.content(),
          .err = err.content()};
}
