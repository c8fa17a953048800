#include "support/zip_archive.h"

#include <unzip.h>

#include <algorithm>
#include <cstring>

#include <opyard/detail/fail.h>

namespace opyard {

using detail::fail;

constexpr unsigned deflate_method = 8;

/// The bytes as a file for minizip, and its handle.
struct ZipArchive::Reader {
  explicit Reader(std::string_view archive) : bytes(archive) {
    zlib_filefunc64_def functions{};
    functions.opaque = this;
    functions.zopen64_file = [](void* self, const void*, int) { return self; };
    functions.zclose_file = functions.zerror_file = [](void*, void*) { return 0; };
    functions.ztell64_file = [](void* self, void*) -> ZPOS64_T { return of(self).position; };
    functions.zread_file = [](void* self, void*, void* target, unsigned long count) -> unsigned long {
      const std::string_view part = of(self).bytes.substr(of(self).position, count);
      std::memcpy(target, part.data(), part.size());
      of(self).position += part.size();
      return part.size();
    };
    functions.zseek64_file = [](void* self, void*, ZPOS64_T offset, int origin) -> long {
      const std::size_t size = of(self).bytes.size();
      if (origin != ZLIB_FILEFUNC_SEEK_SET)
        offset += origin == ZLIB_FILEFUNC_SEEK_END ? size : of(self).position;
      if (offset > size) return -1;
      of(self).position = offset;
      return 0;
    };
    zip = unzOpen2_64("", &functions);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { unzClose(zip); }

  static Reader& of(void* self) { return *static_cast<Reader*>(self); }

  std::string_view bytes;
  std::size_t position = 0;
  unzFile zip = nullptr;
};

ZipArchive::ZipArchive(std::string_view bytes) : reader_(std::make_unique<Reader>(bytes)) {
  unzFile zip = reader_->zip;
  if (zip == nullptr) fail<Error>("it is cut short or damaged: the zip archive has no directory at its end");
  std::string name(std::size_t{UINT16_MAX} + 1, '\0');
  for (int status = unzGoToFirstFile(zip); status != UNZ_END_OF_LIST_OF_FILE; status = unzGoToNextFile(zip)) {
    unz_file_info64 info{};
    unz64_file_pos place{};
    if (status != UNZ_OK || unzGetFilePos64(zip, &place) != UNZ_OK ||
        unzGetCurrentFileInfo64(zip, &info, name.data(), name.size(), nullptr, 0, nullptr, 0) != UNZ_OK)
      fail<Error>("the directory of the zip archive is damaged");
    Entry entry{.name = name.substr(0, info.size_filename),
                .size = info.uncompressed_size,
                .is_compressed = info.compression_method != 0,
                .has_checksum = info.crc != 0,  // PyTorch can be told to leave them out.
                .directory_position = static_cast<std::uint64_t>(place.pos_in_zip_directory),
                .number = place.num_of_file};
    if ((info.flag & 1U) != 0) fail<Error>("the entry {} is encrypted", entry.name);
    if (entry.is_compressed && info.compression_method != deflate_method)
      fail<Error>("the entry {} is compressed by another method than deflate", entry.name);
    if (!entry.is_compressed && (info.compressed_size != entry.size || entry.size > bytes.size()))
      fail<Error>("the entry {} is not of the size that the archive states", entry.name);
    if (!entries_.emplace(entry.name, entry).second) fail<Error>("it has two entries named {}", entry.name);
  }
}

ZipArchive::~ZipArchive() = default;

void ZipArchive::open(const Entry& entry) {
  // minizip-ng has the position signed.
  const unz64_file_pos place{static_cast<decltype(place.pos_in_zip_directory)>(entry.directory_position),
                             entry.number};
  if (unzGoToFilePos64(reader_->zip, &place) != UNZ_OK || unzOpenCurrentFile(reader_->zip) != UNZ_OK)
    fail<Error>("the entry {} is damaged", entry.name);
}

std::optional<std::string_view> ZipArchive::in_place(const Entry& entry) {
  if (entry.is_compressed) return std::nullopt;
  open(entry);
  const std::size_t start = unzGetCurrentFileZStreamPos64(reader_->zip);
  unzCloseCurrentFile(reader_->zip);
  if (start > reader_->bytes.size() - entry.size) fail<Error>("the entry {} is cut short", entry.name);
  return reader_->bytes.substr(start, entry.size);
}

void ZipArchive::extract(const Entry& entry, void* target) {
  open(entry);
  for (std::size_t done = 0; done < entry.size;) {
    const auto wanted = static_cast<unsigned>(std::min<std::size_t>(entry.size - done, 1U << 30U));
    const int count = unzReadCurrentFile(reader_->zip, static_cast<char*>(target) + done, wanted);
    if (count <= 0) fail<Error>("the entry {} is damaged or cut short", entry.name);
    done += static_cast<std::size_t>(count);
  }
  if (unzCloseCurrentFile(reader_->zip) != UNZ_OK && entry.has_checksum)
    fail<Error>("the entry {} is damaged: its checksum is wrong", entry.name);
}

}  // namespace opyard
