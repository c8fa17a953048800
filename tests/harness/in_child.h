#pragma once

#include <sys/wait.h>
#include <unistd.h>

/// Runs `check` in a forked child. Gives 0 if it returns true, 1 if false, 2 if it throws, or 128 plus the
/// signal that ended the child, which is SIGALRM if it hangs.
template <class Check>
int status_in_child(const Check& check) {
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    try {
      ::_exit(check() ? 0 : 1);
    } catch (...) {
      ::_exit(2);
    }
  }
  int status = 0;
  if (child < 0 || ::waitpid(child, &status, 0) != child) return -1;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
