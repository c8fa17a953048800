#pragma once

#include <filesystem>

#include "harness/scratch_file.h"

/// An empty folder with a unique name in the temporary folder, removed with this object.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }

 private:
  ScratchFile name_;  ///< Keeps the name taken.
  std::filesystem::path path_ = name_.path() + ".d";
};
