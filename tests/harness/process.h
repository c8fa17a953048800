#pragma once

#include <string>
#include <vector>

struct ProcessOptions {
  std::string input;                     ///< Its standard input.
  std::vector<std::string> environment;  ///< "NAME=value" entries that replace or add to this process's.
  int output = -1;  ///< A descriptor for its standard output, which is then not captured.
};

struct ProcessResult {
  int status = 0;  ///< The exit status, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

/// Runs the program at `command[0]`, with no shell, and waits for it. Throws if it cannot be started.
ProcessResult run_process(std::vector<std::string> command, ProcessOptions options = {});
