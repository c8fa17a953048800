// The records are those of PKWARE's APPNOTE, section 4.3. They always have the 64-bit fields, so a large
// archive takes the same path as a small one.

#include "support/zip_writer.h"

#include <zlib.h>

#include <cstdint>
#include <utility>

#include <opyard/detail/fail.h>

namespace opyard {
namespace {

constexpr std::uint64_t zip64_version = 45;
constexpr std::uint64_t utf8_names = 1U << 11U;
constexpr std::uint64_t earliest_date = 0x21;  // 1 January 1980.
constexpr std::uint64_t see_zip64 = UINT64_MAX;

std::string little_endian(std::uint64_t value, std::size_t bytes) {
  std::string digits;
  for (; digits.size() < bytes; value >>= 8U) digits += static_cast<char>(value & 0xFFU);
  return digits;
}

std::string u16(std::uint64_t value) { return little_endian(value, 2); }
std::string u32(std::uint64_t value) { return little_endian(value, 4); }
std::string u64(std::uint64_t value) { return little_endian(value, 8); }

}  // namespace

void ZipWriter::add(std::string_view name, std::string_view content) {
  if (name.size() > UINT16_MAX) detail::fail<Error>("the name {:.40}... is too long for a zip archive", name);
  const uLong checksum = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
  const std::string sizes = u64(content.size()) + u64(content.size());
  // From the version to the length of the name, the two headers of an entry are alike.
  const std::string shared = u16(zip64_version) + u16(utf8_names) + u16(0) + u16(0) + u16(earliest_date) +
                             u32(checksum) + u32(see_zip64) + u32(see_zip64) + u16(name.size());
  const auto extra = [](const std::string& fields) { return u16(1) + u16(fields.size()) + fields; };

  const std::string listed = extra(sizes + u64(entries_.size()));
  const std::string no_comment_or_attributes(10, '\0');
  directory_ += "PK\1\2" + u16(zip64_version) + shared + u16(listed.size()) + no_comment_or_attributes;
  directory_.append(u32(see_zip64)).append(name).append(listed);

  const std::string local = extra(sizes);
  entries_.append("PK\3\4" + shared + u16(local.size())).append(name).append(local).append(content);
  ++count_;
}

std::string ZipWriter::finish() && {
  const std::string end = u16(zip64_version) + u16(zip64_version) + u32(0) + u32(0) + u64(count_) +
                          u64(count_) + u64(directory_.size()) + u64(entries_.size());
  std::string archive = std::move(entries_) + directory_;
  const std::string locator = "PK\6\7" + u32(0) + u64(archive.size()) + u32(1);
  archive += "PK\6\6" + u64(end.size()) + end + locator;
  archive += "PK\5\6" + u32(0) + u16(see_zip64) + u16(see_zip64) + u32(see_zip64) + u32(see_zip64) + u16(0);
  return archive;
}

}  // namespace opyard
