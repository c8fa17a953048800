#pragma once

#include <functional>
#include <string_view>

#include <opyard/base/error.h>

namespace opyard::tools {

inline constexpr int exit_done = 0;
inline constexpr int exit_refused = 1;  ///< Or faults were found.
inline constexpr int exit_wrong_usage = 2;

/// A command line that makes no sense, whatever the files and the registry hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The whole of a tool's `main`: runs `body`, flushes the output and returns the status that `body` gave. An
/// exception becomes a message and `exit_refused`, or `exit_wrong_usage`. A closed pipe is a quiet
/// `exit_done`.
int run_program(std::string_view name, const std::function<int()>& body);

}  // namespace opyard::tools
