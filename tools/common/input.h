#pragma once

// A path of "-" means standard input. These throw Error, naming the file, when it cannot be read.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace opyard::tools {

/// The most that a tool holds of one file, or of one line.
inline constexpr std::size_t max_input_bytes = std::size_t{512} << 20U;

/// What messages call this file.
std::string input_name(const std::string& path);

/// All of a file, byte for byte. Throws past `max_input_bytes`.
std::string read_file(const std::string& path);

/// Calls `visit` with each line that is not blank, less its line ending and any byte-order mark, and with its
/// number from 1. Output is flushed before each wait for input, so another program can converse with this
/// one.
void for_each_line(const std::string& path, const std::function<void(std::string_view, std::size_t)>& visit);

}  // namespace opyard::tools
