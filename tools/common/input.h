#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "support/input_file.h"

namespace opyard::tools {

/// Calls `visit` with each line that is not blank, less its line ending and any byte-order mark, and with its
/// number from 1. Output is flushed before each wait for input, so another program can converse with this
/// one.
void for_each_line(const std::string& path, const std::function<void(std::string_view, std::size_t)>& visit);

}  // namespace opyard::tools
