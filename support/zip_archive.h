#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace opyard {

/// A zip archive in memory, which it borrows. Everything here throws Error for one that is damaged.
class ZipArchive {
 public:
  struct Entry {
    std::string name;
    std::size_t size = 0;  ///< Once it is inflated.
    bool is_compressed = false;
    bool has_checksum = false;
    std::uint64_t directory_position = 0;
    std::uint64_t number = 0;
  };

  static bool starts(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }

  explicit ZipArchive(std::string_view bytes);
  ~ZipArchive();

  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }

  /// The entry's own part of the archive, with no check of its CRC. None if it is compressed.
  std::optional<std::string_view> in_place(const Entry& entry);
  /// Writes its `size` bytes to `target`.
  void extract(const Entry& entry, void* target);

 private:
  struct Reader;

  void open(const Entry& entry);

  std::unique_ptr<Reader> reader_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace opyard
