#pragma once

// What a path that a user gave for saving leads to.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace opyard {

struct Destination {
  /// Follows links, even to a file that does not exist yet. "-" is standard output. Throws std::system_error.
  explicit Destination(const std::string& given);

  std::filesystem::path path;  ///< Absolute, and no link unless it is a stream.
  bool is_stream = false;      ///< A pipe, a device or an open descriptor, which cannot be replaced.
  int standard_stream = -1;    ///< The descriptor, if it is standard output or standard error.
};

/// `path`, made absolute, and then what each link in turn points to. Throws std::system_error.
std::vector<std::filesystem::path> follow_links(const std::filesystem::path& path);

/// Throws Error if the name promises another format than that of `extension`, such as ".npy". One that
/// promises none, as "model" and "model.v2" do, is fine.
void check_extension(const std::string& path, std::string_view extension);

}  // namespace opyard
