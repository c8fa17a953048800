#pragma once

#include <string>
#include <string_view>

/// A file with a unique name in the temporary folder, removed with this object.
class ScratchFile {
 public:
  /// The name ends in `suffix`, such as ".npy".
  explicit ScratchFile(std::string_view content = {}, std::string_view suffix = {});
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  const std::string& path() const { return path_; }
  /// What the file holds now.
  std::string content() const;

 private:
  std::string path_;
};
