#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/dump_registry/view.h"

namespace opyard::tools {

inline constexpr std::string_view program_name = "dump_registry";

/// A parsed command line.
struct Request {
  std::vector<std::string> words;  ///< The command, if one is named, and its operands.
  std::vector<std::string> keys;
  std::vector<std::string> plugins;
  std::optional<std::string> snapshot;
  ViewOptions view;
};

/// Writes the answer to standard output, and returns the exit status. Throws UsageError or another Error.
int run_command(Request request);

}  // namespace opyard::tools
