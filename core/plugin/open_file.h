#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace opyard::detail {

/// Owns a file descriptor.
class OpenFile {
 public:
  /// A negative one stands for none.
  explicit OpenFile(int descriptor) noexcept : descriptor_(descriptor) {}
  /// For reading. Throws Error.
  explicit OpenFile(const std::string& path);
  OpenFile(OpenFile&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  OpenFile& operator=(OpenFile&&) = delete;
  ~OpenFile();

  int descriptor() const noexcept { return descriptor_; }
  /// Throws Error.
  struct stat status() const;

  /// Each returns whether it moved all the bytes.
  [[nodiscard]] bool read(void* data, std::size_t size, std::uint64_t offset) const noexcept;
  [[nodiscard]] bool write(const void* data, std::size_t size, std::uint64_t offset) const noexcept;
  /// Nothing unless it is a regular file that can be read.
  std::optional<std::string> contents() const;

 private:
  int descriptor_;
};

/// Nothing unless a regular file that can be read is at the path.
std::optional<std::string> contents_of(const std::string& path);
/// For this user alone. Throws Error.
void write_new_file(const std::string& path, std::string_view contents);
/// A text that changes when the file does. Empty if there is none.
std::string stamp_of_file(const std::string& path);

/// Throws the Error for the `errno` of a call that was given a file's path.
[[noreturn]] void throw_file_error();

}  // namespace opyard::detail
