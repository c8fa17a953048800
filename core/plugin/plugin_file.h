#pragma once

// What is at a plugin's path at one moment.

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/plugin/elf_file.h"
#include "core/plugin/open_file.h"
#include "core/plugin/private_copy.h"

namespace opyard::detail {

/// Tells files apart, by whatever paths they are reached.
struct FileId {
  dev_t device = 0;
  ino_t inode = 0;

  bool operator==(const FileId&) const = default;
};

/// Nothing, with `errno` set, if there is no file at the path.
std::optional<FileId> file_at(const std::string& path) noexcept;

struct Unpin {
  void operator()(void* page) const noexcept;
};
/// Keeps a file's id from passing to a new file when that one is deleted. It is a mapping that nothing reads,
/// and so takes no descriptor.
using FilePin = std::unique_ptr<void, Unpin>;

/// A whole shared library, and a copy of it that no later write can change.
class PluginFile {
 public:
  /// `file` was opened at `path`, and must outlive this. Throws Error unless it is one: dlopen would crash on
  /// a file that is cut short.
  PluginFile(const std::string& path, const OpenFile& file);
  PluginFile(const PluginFile&) = delete;
  PluginFile& operator=(const PluginFile&) = delete;

  const std::string& path() const noexcept { return path_; }
  FileId id() const noexcept { return id_; }
  /// Of its contents. Times will not do: `touch` changes them, and a quick `cp` may not.
  std::uint64_t digest() const noexcept { return digest_; }
  /// Null if there is no place for one.
  const PrivateCopy* copy() const noexcept { return copy_ ? &*copy_ : nullptr; }
  /// Of the copy, or else of the file itself.
  const ElfFile& elf() const noexcept { return *elf_; }

  /// Takes the descriptor of the copy, which must not be read afterwards.
  OpenFile release_copy() noexcept { return copy_->release_file(); }

  /// Throws Error if code from the file may not be run.
  FilePin pin() const;

 private:
  std::string path_;
  const OpenFile& file_;
  FileId id_;
  std::uint64_t digest_ = 0;
  std::optional<PrivateCopy> copy_;
  std::optional<ElfFile> elf_;
};

}  // namespace opyard::detail
