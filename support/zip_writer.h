#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace opyard {

/// Makes a zip archive in memory. Its entries are not compressed, and the same entries give the same bytes.
class ZipWriter {
 public:
  /// `name` is UTF-8. Throws Error if it is too long for the format.
  void add(std::string_view name, std::string_view content);
  std::string finish() &&;

 private:
  std::string entries_;
  std::string directory_;
  std::size_t count_ = 0;
};

}  // namespace opyard
