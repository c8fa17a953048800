#pragma once

// Finding and running a program, with no shell.

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opyard::detail {

/// The value of an environment variable. Empty if it is not set, or the process runs with another's rights.
std::string variable(const char* name);

/// The words of a variable, which blanks separate. Quotes and backslashes keep blanks in a word, as in a
/// shell, and nothing is expanded. Throws Error.
std::vector<std::string> words_of_variable(const char* name);

/// Every file that a command could mean, in the order of PATH.
std::vector<std::string> find_programs(const std::string& command);

struct ProgramEnd {
  std::string failure;  ///< Empty for success, and else such as "ended with status 1".
  std::string output;   ///< Standard output and error together.
};

/// Runs the file `words[0]`, with no input, and with its temporary files in `scratch`. Throws Error if it
/// cannot start.
ProgramEnd run_program(std::span<const std::string> words, const std::string& scratch);

}  // namespace opyard::detail
