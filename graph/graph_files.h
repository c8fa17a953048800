#pragma once

// A saved graph is two files: the JSON, and beside it the safetensors file that it names. Copies of the JSON
// may name that file too.

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace opyard::detail::tracer {

/// The name for the constants of the graph at `json`. `digest` is 16 hexadecimal digits that their bytes
/// decide.
std::string data_file_name(const std::filesystem::path& json, std::string_view digest);

/// Replaces the graph at `json`, which is absolute and no link, and then removes the constants of earlier
/// saves that no file in the folder names. `data_name` is empty for a graph with no constants. Throws
/// std::system_error, and then the earlier graph is whole.
void replace_graph(const std::filesystem::path& json, std::string_view text, const std::string& data_name,
                   std::span<const std::string_view> data);

}  // namespace opyard::detail::tracer
