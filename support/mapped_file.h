#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>
#include <string_view>

#include "support/descriptor.h"

namespace opyard {

/// A regular file in memory, whose pages are read at first use. Writes to that memory stay in this process.
class MappedFile {
 public:
  /// `name` is for messages. Throws std::system_error.
  MappedFile(const Descriptor& file, std::string name);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const { return {static_cast<const char*>(start_), size()}; }

  /// Throws Error if the file has been written in place. The memory then has other bytes, or ends the process
  /// when it is read. Removing the file, or renaming another over it, does no harm.
  void check_unchanged() const;

  /// Lets the system take back the whole pages of this range, if it is a part of the file. A later use reads
  /// them again, without what this process wrote there.
  void release_pages(const void* start, std::size_t bytes) const noexcept;

 private:
  std::size_t size() const { return static_cast<std::size_t>(status_.st_size); }

  std::string name_;
  Descriptor file_;
  struct stat status_{};
  void* start_ = nullptr;
};

}  // namespace opyard
