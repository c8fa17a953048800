#include "core/plugin/compile/programs.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include <absl/cleanup/cleanup.h>

#include <opyard/detail/fail.h>

#include "core/plugin/open_file.h"

namespace opyard::detail {
namespace {

pid_t spawn_program(std::span<const std::string> words, const std::string& scratch, const std::string& log) {
  std::vector<char*> arguments;
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  std::string temporary = "TMPDIR=" + scratch;
  std::vector<char*> variables{temporary.data()};
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!std::string_view(*entry).starts_with("TMPDIR=")) variables.push_back(*entry);
  }
  variables.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  const absl::Cleanup at_end = [&] {
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
  };
  // Python and the tools ignore some signals, which the program would inherit.
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int number : {SIGPIPE, SIGXFSZ, SIGCHLD}) sigaddset(&signals, number);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  // To a file: a pipe would stay open in the child of another thread's fork.
  int error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (error == 0)
    error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                             0600);
  if (error == 0) error = posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  if (error == 0)
    error = posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), variables.data());
  if (error != 0) fail<Error>("cannot run {}: {}", words[0], std::generic_category().message(error));
  return child;
}

}  // namespace

std::string variable(const char* name) {
  const char* const value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> words_of_variable(const char* name) {
  const std::string text = variable(name);
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\' && quote != '\'' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) fail<Error>("{} has a quote that is not closed", name);
  std::erase(words, "");
  return words;
}

std::vector<std::string> find_programs(const std::string& command) {
  std::vector<std::string> found;
  const auto try_file = [&](const std::string& path) {
    if (struct stat status{};
        stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0)
      found.push_back(path);
  };
  if (command.find('/') != std::string::npos) {
    try_file(command);
    return found;
  }
  const char* const path = secure_getenv("PATH");
  for (std::string_view rest = path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin"; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    if (!folder.empty()) try_file(std::string(folder) + '/' + command);
    rest.remove_prefix(std::min(rest.size(), folder.size() + 1));
  }
  return found;
}

ProgramEnd run_program(std::span<const std::string> words, const std::string& scratch) {
  const std::string log = scratch + "/log";
  const pid_t child = spawn_program(words, scratch, log);
  // In a process that ignores SIGCHLD, the wait fails when the child has ended, and the status stays 0.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  ProgramEnd end{.output = contents_of(log).value_or("")};
  if (WIFSIGNALED(status)) {
    end.failure = fmt::format("was ended by signal {}", WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    end.failure = fmt::format("ended with status {}", WEXITSTATUS(status));
  }
  return end;
}

}  // namespace opyard::detail
