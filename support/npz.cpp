#include "support/npz.h"

#include <opyard/detail/fail.h>

#include "support/npy.h"
#include "support/zip_writer.h"

namespace opyard::tools {
namespace {

using detail::fail;

constexpr std::string_view array_suffix = ".npy";
constexpr std::size_t max_deflate_ratio = 1032;

std::string_view checked_as_zip(std::string_view bytes) {
  // An archive with no entries starts with its last record.
  if (!bytes.starts_with("PK")) fail<Error>("it is not a .npz file, as numpy.savez writes");
  return bytes;
}

}  // namespace

NpzFile::NpzFile(std::string_view bytes) : archive_(checked_as_zip(bytes)) {
  for (const auto& [name, entry] : archive_.entries()) {
    // `read` allocates the stated size before it inflates.
    if (entry.stored_size > bytes.size() || entry.size / max_deflate_ratio > entry.stored_size)
      fail<Error>("the entry {} is not of the size that the archive states", name);
  }
}

std::vector<std::string> NpzFile::names() const {
  std::vector<std::string> names;
  for (const auto& [name, entry] : archive_.entries()) {
    if (name.ends_with(array_suffix)) names.push_back(name.substr(0, name.size() - array_suffix.size()));
  }
  return names;
}

Tensor NpzFile::read(const std::string& name) const {
  const ZipArchive::Entry& entry = archive_.entries().at(name + std::string(array_suffix));
  std::string file(entry.size, '\0');
  archive_.extract(entry, file.data());
  try {
    return decode_npy(file);
  } catch (const Error& error) {
    fail<Error>("'{}': {}", name, error.what());
  }
}

std::string encode_npz(std::span<const std::pair<std::string, Tensor>> tensors) {
  ZipWriter archive;
  for (const auto& [name, tensor] : tensors)
    archive.add(name + std::string(array_suffix), encode_npy(tensor));
  return std::move(archive).finish();
}

}  // namespace opyard::tools
