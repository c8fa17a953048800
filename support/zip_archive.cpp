// The records are those of PKWARE's APPNOTE, section 4.3.

#include "support/zip_archive.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <utility>

#include <opyard/detail/fail.h>

namespace opyard {
namespace {

using detail::fail;

/// Takes fields in turn from the bytes at an offset.
class ZipFields {
 public:
  explicit ZipFields(std::string_view bytes, std::size_t offset = 0) : rest_(bytes) { take(offset); }

  bool is_empty() const { return rest_.empty(); }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) fail<Error>("the zip archive is damaged: a part of it lies beyond its end");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  /// A little-endian one.
  std::uint64_t number(std::size_t bytes) {
    const std::string_view digits = take(bytes);
    std::uint64_t value = 0;
    for (std::size_t i = bytes; i-- > 0;) value = (value << 8U) | static_cast<std::uint8_t>(digits[i]);
    return value;
  }

  /// Takes a record's signature, and `skipped` bytes after it.
  void begin_record(std::string_view signature, std::size_t skipped) {
    if (take(4) != signature) fail<Error>("the zip archive is damaged: a record is not where it should be");
    take(skipped);
  }

 private:
  std::string_view rest_;
};

std::string_view directory_of(std::string_view archive) {
  constexpr std::size_t end_bytes = 22;
  constexpr std::size_t locator_bytes = 20;
  // Only a comment follows the last record.
  const std::size_t earliest = archive.size() - std::min(archive.size(), end_bytes + UINT16_MAX);
  const std::size_t found = archive.substr(earliest).rfind("PK\5\6");
  if (found == std::string_view::npos || archive.size() - earliest - found < end_bytes)
    fail<Error>("it is cut short or damaged: the zip archive has no directory at its end");
  const std::size_t end = earliest + found;

  const bool is_zip64 = end >= locator_bytes && archive.substr(end - locator_bytes).starts_with("PK\6\7");
  ZipFields record(archive, is_zip64 ? ZipFields(archive, end - locator_bytes + 8).number(8) : end);
  record.begin_record(is_zip64 ? "PK\6\6" : "PK\5\6", is_zip64 ? 36 : 8);
  const std::size_t size = record.number(is_zip64 ? 8 : 4);
  return ZipFields(archive, record.number(is_zip64 ? 8 : 4)).take(size);
}

/// A field that 32 bits cannot hold has all of them set, and its value among the extra fields.
void widen(ZipArchive::Entry& entry, ZipFields extras) {
  while (std::max({entry.size, entry.stored_size, entry.header}) == UINT32_MAX && !extras.is_empty()) {
    const bool is_zip64 = extras.number(2) == 1;
    ZipFields values(extras.take(extras.number(2)));
    if (!is_zip64) continue;
    for (std::size_t* field : {&entry.size, &entry.stored_size, &entry.header}) {
      if (*field == UINT32_MAX) *field = values.number(8);
    }
    return;
  }
}

ZipArchive::Entry next_entry(ZipFields& directory) {
  ZipArchive::Entry entry;
  directory.begin_record("PK\1\2", 4);
  const bool is_encrypted = (directory.number(2) & 1U) != 0;
  const std::uint64_t method = directory.number(2);
  directory.take(4);  // Its time.
  entry.checksum = static_cast<std::uint32_t>(directory.number(4));
  entry.stored_size = directory.number(4);
  entry.size = directory.number(4);
  const std::size_t name_bytes = directory.number(2);
  const std::size_t extra_bytes = directory.number(2);
  const std::size_t comment_bytes = directory.number(2);
  directory.take(8);  // Its disk and attributes.
  entry.header = directory.number(4);
  entry.name = directory.take(name_bytes);
  widen(entry, ZipFields(directory.take(extra_bytes)));
  directory.take(comment_bytes);

  entry.is_compressed = method != 0;
  if (is_encrypted) fail<Error>("the entry {} is encrypted", entry.name);
  if (entry.is_compressed && method != Z_DEFLATED)
    fail<Error>("the entry {} is compressed by another method than deflate", entry.name);
  if (!entry.is_compressed && entry.stored_size != entry.size)
    fail<Error>("the entry {} is not of the size that the archive states", entry.name);
  return entry;
}

/// Whether it inflates to exactly `size` bytes. It writes no more than those.
bool inflates(std::string_view stored, void* target, std::size_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  Bytef none = 0;  // zlib takes no null.
  stream.next_in = reinterpret_cast<const Bytef*>(stored.data());
  stream.next_out = size == 0 ? &none : static_cast<Bytef*>(target);
  int status = Z_OK;
  while (status == Z_OK) {
    stream.avail_in = static_cast<uInt>(std::min<std::size_t>(stored.size() - stream.total_in, UINT32_MAX));
    stream.avail_out = static_cast<uInt>(std::min<std::size_t>(size - stream.total_out, UINT32_MAX));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  return status == Z_STREAM_END && stream.total_out == size;
}

}  // namespace

ZipArchive::ZipArchive(std::string_view bytes) : bytes_(bytes) {
  for (ZipFields directory(directory_of(bytes)); !directory.is_empty();) {
    const Entry entry = next_entry(directory);
    if (!entries_.emplace(entry.name, entry).second) fail<Error>("it has two entries named {}", entry.name);
  }
}

std::string_view ZipArchive::stored_bytes(const Entry& entry) const {
  ZipFields local(bytes_, entry.header);
  local.begin_record("PK\3\4", 22);
  const std::size_t name_bytes = local.number(2);
  local.take(name_bytes + local.number(2));
  return local.take(entry.stored_size);
}

std::optional<std::string_view> ZipArchive::in_place(const Entry& entry) const {
  return entry.is_compressed ? std::nullopt : std::optional(stored_bytes(entry));
}

void ZipArchive::extract(const Entry& entry, void* target) const {
  const std::string_view stored = stored_bytes(entry);
  if (!entry.is_compressed) {
    stored.copy(static_cast<char*>(target), entry.size);
  } else if (!inflates(stored, target, entry.size)) {
    fail<Error>("the entry {} is damaged, or not of the size that the archive states", entry.name);
  }
  if (entry.checksum != 0 && crc32_z(0, static_cast<const Bytef*>(target), entry.size) != entry.checksum)
    fail<Error>("the entry {} is damaged: its checksum is wrong", entry.name);
}

}  // namespace opyard
