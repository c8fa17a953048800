#pragma once

#include <span>
#include <string_view>

#include "tools/common/syntax.h"

namespace opyard::tools {

extern const std::string_view registry_usage;
extern const std::string_view registry_examples;

/// The help of each command, with all the options that it takes.
std::span<const CommandSyntax> registry_commands();

}  // namespace opyard::tools
