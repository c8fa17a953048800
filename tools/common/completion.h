#pragma once

// Shell completion. The script for a shell only passes the line to the tool, as
// `TOOL --complete SHELL INDEX WORD...`, and offers the lines that come back.

#include <span>
#include <string>
#include <string_view>

#include "tools/common/syntax.h"

namespace opyard::tools {

inline constexpr std::string_view complete_option = "--complete";

/// For bash, zsh or fish. Throws UsageError for any other.
std::string completion_script(std::string_view program, std::string_view shell);

/// The answer to `SHELL INDEX WORD...`. The words are as they were typed, less the program's name, and INDEX
/// counts from 0 to the one at the cursor. It loads the libraries of `--plugin`, but compiles no source.
std::string complete_line(const ToolSyntax& tool, std::span<const OptionSyntax> options,
                          std::span<const std::string> request);

}  // namespace opyard::tools
