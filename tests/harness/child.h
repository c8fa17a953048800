#pragma once

#include <sys/wait.h>
#include <unistd.h>

/// Forks, and returns whether `check` came back true in the child. One that hangs is ended after a minute.
template <class Check>
bool holds_in_child(const Check& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(check() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
