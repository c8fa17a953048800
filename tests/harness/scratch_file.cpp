#include "harness/scratch_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <system_error>

ScratchFile::ScratchFile(std::string_view content, std::string_view suffix)
    : path_((std::filesystem::temp_directory_path() / "opyard-XXXXXX").string().append(suffix)) {
  const int descriptor = ::mkstemps(path_.data(), static_cast<int>(suffix.size()));
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), path_);
  ::close(descriptor);
  std::ofstream(path_, std::ios::binary) << content;
}

ScratchFile::~ScratchFile() { ::unlink(path_.c_str()); }

std::string ScratchFile::content() const {
  std::ifstream file(path_, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}
