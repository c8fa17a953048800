#pragma once

// Reads the directory itself, and leaves inflating to zlib. Mapping an entry needs its offset, which libzip
// does not give, and the minizip of Debian 12 fails past 4 GiB.

#include <cstddef>
#include <cstdint>
#include <map>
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
    std::size_t stored_size = 0;
    std::size_t header = 0;      ///< The offset of its local header.
    std::uint32_t checksum = 0;  ///< 0 if PyTorch was told to leave them out.
    bool is_compressed = false;
  };

  static bool starts(std::string_view bytes) { return bytes.starts_with("PK\3\4"); }

  explicit ZipArchive(std::string_view bytes);

  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }

  /// The entry's own part of the archive, with no check of its CRC. None if it is compressed.
  std::optional<std::string_view> in_place(const Entry& entry) const;
  /// Writes its `size` bytes to `target`.
  void extract(const Entry& entry, void* target) const;

 private:
  std::string_view stored_bytes(const Entry& entry) const;

  std::string_view bytes_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace opyard
