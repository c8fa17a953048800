#pragma once

// What help and shell completion know of a tool's command line, besides its options.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/registry/snapshot.h>

namespace opyard::tools {

/// What the words that are not options name.
enum class Operands : std::uint8_t { None, Operators, Call, Keys, Files };

struct CommandSyntax {
  struct Option {
    std::string_view name;
    std::string_view help = {};  ///< Empty for that of the whole tool.
  };

  std::string_view name;
  Operands operands = Operands::None;
  std::string_view usage;  ///< What it does, and its forms.
  std::vector<Option> options;
  std::string_view examples;
};

struct ToolSyntax {
  Operands operands = Operands::Operators;  ///< When the line names no command.
  std::span<const CommandSyntax> commands = {};
  /// The words, other than files, that could stand where `word` has been begun in a call of `op`.
  std::vector<std::string> (*argument_words)(std::string_view op, std::string_view word) = nullptr;
  /// For a tool with `--snapshot FILE`.
  Snapshot (*load_snapshot)(const std::string& path) = nullptr;
};

/// An option as it was declared.
struct OptionSyntax {
  std::string name;  ///< With its dashes.
  /// Empty for a flag. Completion knows `a|b|c`, LIB, KEY, K,K, TAG, DEVICE, OP and KERNEL, and takes any
  /// that starts with FILE for a path.
  std::string value;
  std::string help;
};

}  // namespace opyard::tools
