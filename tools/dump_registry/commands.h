#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/report.h"

namespace opyard::tools {

inline constexpr std::string_view program_name = "dump_registry";

/// A parsed command line.
struct DumpOptions {
  std::vector<std::string> words;      ///< The command, if one is named, and its operands.
  std::vector<std::string> keys;       ///< Of `--key`.
  std::vector<std::string> call_keys;  ///< Of `--keys`.
  std::vector<std::string> tags;
  std::vector<std::string> plugins;
  std::optional<std::string> snapshot;
  std::optional<std::string> ops;
  std::optional<std::string> device;
  std::optional<std::uint64_t> seed;
  ViewOptions view;
};

/// Writes the answer to standard output, and returns the exit status. Throws UsageError or another Error.
int run_command(DumpOptions request);

}  // namespace opyard::tools
