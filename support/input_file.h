#pragma once

// A path of "-" means standard input. These throw Error, naming the file, when it cannot be read.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/descriptor.h"

namespace opyard {

/// The most that is held of one file, or of one line.
inline constexpr std::size_t max_input_bytes = std::size_t{512} << 20U;

class InputFile {
 public:
  explicit InputFile(const std::string& path);

  const Descriptor& descriptor() const { return descriptor_; }
  /// 0 where it is not known beforehand, as for a pipe.
  std::size_t size() const;
  /// What has arrived, waiting if nothing has. Empty at the end. Valid until the next call.
  std::string_view read_some();
  /// All that is left. Throws past `max_input_bytes`.
  std::string read_all();
  /// Fills `bytes` of `target` from this position of a regular file.
  void read_at(std::size_t position, void* target, std::size_t bytes) const;
  /// Throws past `max_input_bytes`.
  void check_size(std::size_t bytes, std::string_view what) const;
  /// Whether it is a regular file whose path has been given to another file since it was opened.
  bool was_replaced() const;

 private:
  void check_is_text(std::string_view start) const;
  [[noreturn]] void fail_to_read() const;

  std::string path_;
  std::string name_;
  Descriptor descriptor_;
  bool at_start_ = true;
  std::vector<char> block_ = std::vector<char>(std::size_t{64} * 1024);  // Too much for a small stack.
};

/// What messages call this file.
std::string input_name(const std::string& path);

/// All of a file, byte for byte. Throws past `max_input_bytes`.
std::string read_file(const std::string& path);

}  // namespace opyard
