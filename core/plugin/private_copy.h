#pragma once

// Places for a file that only this process knows of, and that dlopen can open and run.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include <absl/functional/function_ref.h>

#include "core/plugin/open_file.h"

namespace opyard::detail {

/// Once this is destroyed, the file lasts only while it is mapped.
class PrivateCopy {
 public:
  /// Tries memory, the temporary folders and the original's folder, until `fill` succeeds with an empty file
  /// in one of them. Nothing if none does.
  static std::optional<PrivateCopy> make(const std::string& original,
                                         absl::FunctionRef<bool(const OpenFile&)> fill);

  PrivateCopy(PrivateCopy&& other) noexcept
      : file_(std::move(other.file_)),
        path_(std::move(other.path_)),
        is_linked_(std::exchange(other.is_linked_, false)) {}
  PrivateCopy& operator=(PrivateCopy&&) = delete;
  ~PrivateCopy();

  const OpenFile& file() const noexcept { return file_; }
  OpenFile release_file() noexcept { return std::move(file_); }
  /// No other copy has had this path.
  const std::string& path() const noexcept { return path_; }

 private:
  PrivateCopy(OpenFile file, std::string path, bool is_linked) noexcept
      : file_(std::move(file)), path_(std::move(path)), is_linked_(is_linked) {}
  static std::optional<PrivateCopy> in_memory(const std::string& original);
  static std::optional<PrivateCopy> in_folder(const std::string& folder, const std::string& original);

  OpenFile file_;
  std::string path_;
  bool is_linked_;  // Into a folder.
};

/// Another way to write `path` for each `number`, which goes into it in binary as "./" and ".//" steps.
/// dlopen answers a name that it knows with the library that it has, so each library needs a name of its own.
std::string spelling(const std::string& path, std::size_t number);

/// Of an absolute path.
inline std::string folder_of(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}
inline std::string file_name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

}  // namespace opyard::detail
