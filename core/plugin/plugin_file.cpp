#include "core/plugin/plugin_file.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <span>
#include <string_view>
#include <vector>

#include <opyard/base/error.h>

#include "core/plugin/debugger.h"

namespace opyard::detail {
namespace {

/// Symbols and debugging information of more than this size are copied only for a debugger that is watching.
constexpr std::uint64_t max_spare_bytes = 1 << 20;

/// The digest of the first `size` bytes, which also go to `copy` unless that is null. Nothing if it refuses
/// them.
std::optional<std::uint64_t> read_through(const OpenFile& file, std::uint64_t size, const OpenFile* copy) {
  // For a small file, touching fresh memory would take longer than a few more calls.
  char small[4096];
  std::vector<char> large(size > 32 * sizeof small ? 32 * sizeof small : 0);
  const std::span<char> piece = large.empty() ? std::span<char>(small) : large;
  std::uint64_t digest = 0;
  for (std::uint64_t offset = 0; offset < size; offset += piece.size()) {
    const std::size_t count = std::min<std::uint64_t>(size - offset, piece.size());
    if (!file.read(piece.data(), count, offset)) throw_cut_short();
    if (copy != nullptr && !copy->write(piece.data(), count, offset)) return std::nullopt;
    digest = (digest * 0x9e3779b97f4a7c15) + std::hash<std::string_view>()({piece.data(), count});
  }
  return digest;
}

/// A file's times are coarse, so a write that closely follows another may leave them as they were.
bool may_have_changed(const struct stat& before, const struct stat& after) {
  return after.st_ctim.tv_sec != before.st_ctim.tv_sec || after.st_ctim.tv_nsec != before.st_ctim.tv_nsec ||
         std::abs(std::time(nullptr) - after.st_ctim.tv_sec) <= 2;
}

}  // namespace

std::optional<FileId> file_at(const std::string& path) noexcept {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

void Unpin::operator()(void* page) const noexcept { munmap(page, 1); }

PluginFile::PluginFile(const std::string& path, const OpenFile& file) : path_(path), file_(file) {
  const struct stat status = file_.status();
  if (!S_ISREG(status.st_mode)) throw Error("it is not a shared library");
  id_ = {status.st_dev, status.st_ino};
  std::uint64_t size = status.st_size;
  if (size > max_spare_bytes) {
    const std::uint64_t loaded_size = ElfFile(file_, size).loaded_size();
    if (size - loaded_size > max_spare_bytes && !is_being_debugged()) size = loaded_size;
  }

  std::optional<std::uint64_t> digest;
  const auto fill = [&](const OpenFile& copy) {
    return (digest = read_through(file_, size, &copy)).has_value();
  };
  if (std::optional<PrivateCopy> made = PrivateCopy::make(path, fill)) copy_.emplace(std::move(*made));
  digest_ = copy_ ? *digest : *read_through(file_, size, nullptr);
  if (may_have_changed(status, file_.status()) && read_through(file_, size, nullptr) != digest_)
    throw Error("the file changed while it was read. Is it still being written?");
  elf_.emplace(copy_ ? copy_->file() : file_, size);
}

FilePin PluginFile::pin() const {
  // Executable, so that a copy is no way around a noexec mount.
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, file_.descriptor(), 0);
  if (page != MAP_FAILED) return FilePin(page);
  if (errno == EPERM) throw Error("its file system does not allow code to be run");
  throw_file_error();
}

}  // namespace opyard::detail
