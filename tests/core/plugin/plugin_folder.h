#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

/// The path of a built fixture.
inline std::string fixture(const std::string& name) { return FIXTURES "/lib" + name + ".so"; }

/// Whether the process maps a file whose path holds `text`.
inline bool is_mapped(const std::string& text) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(text) != std::string::npos) return true;
  }
  return false;
}

/// The descriptors that the process has open.
inline std::ptrdiff_t open_files() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

/// A scratch folder with one plugin path in it, whose file can be rebuilt.
class PluginFolder {
 public:
  PluginFolder() { std::filesystem::create_directory(folder); }
  PluginFolder(const PluginFolder&) = delete;
  PluginFolder& operator=(const PluginFolder&) = delete;
  ~PluginFolder() { std::filesystem::remove_all(folder); }

  /// Replaces the file with a new one, as a linker does.
  void build(const std::string& name) const {
    std::filesystem::remove(path);
    std::filesystem::copy_file(fixture(name), path);
  }

  /// Writes into the old file, as cp does.
  void overwrite(const std::string& name) const {
    std::ofstream(path, std::ios::binary) << std::ifstream(fixture(name), std::ios::binary).rdbuf();
  }

  const std::string folder =
      std::filesystem::temp_directory_path() / ("opyard-plugins-" + std::to_string(getpid()));
  const std::string path = folder + "/librebuilt.so";
};
