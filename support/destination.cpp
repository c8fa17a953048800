#include "support/destination.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include <opyard/detail/fail.h>

#include "support/descriptor.h"

namespace opyard {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_links = 40;  // Linux's own limit.

/// Those of the formats that tensors, models, tables and traces are kept in, and of archives.
constexpr std::string_view known_extensions =
    ".7z .arrow .bin .bz2 .csv .dot .engine .feather .ggml .gguf .gz .h5 .hdf5 .htm .html .jpeg .jpg .json "
    ".jsonl "
    ".keras .mat .md .mlmodel .msgpack .nc .npy .npz .onnx .ort .parquet .pb .pbtxt .pdf .perfetto-trace "
    ".pftrace "
    ".pickle .pkl .png .pt .pt2 .pte .pth .raw .safetensors .svg .tar .tflite .tgz .tif .tiff .toml .tsv "
    ".txt "
    ".wav .xls .xlsx .xml .xz .yaml .yml .zip .zst ";

/// A link there stands for an open file, which may have no name, or a position that others share.
bool is_in_proc(const fs::path& path) {
  struct statfs system{};
  return ::statfs(path.parent_path().c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

std::vector<fs::path> follow_links(const fs::path& path) {
  std::vector<fs::path> steps{fs::absolute(path)};
  while (fs::is_symlink(steps.back())) {
    if (steps.size() > max_links) throw std::system_error(ELOOP, std::generic_category());
    steps.push_back(steps.back().parent_path() / fs::read_symlink(steps.back()));
  }
  return steps;
}

Destination::Destination(const std::string& given) {
  if (given == "-") {
    is_stream = true;
    standard_stream = STDOUT_FILENO;
    return;
  }
  // The kernel follows the links first, since it may refuse one that a stranger put in a shared folder.
  struct stat status{};
  const bool exists = ::stat(given.c_str(), &status) == 0;
  check_system_call(exists || errno == ENOENT);
  if (exists && S_ISDIR(status.st_mode)) throw std::system_error(EISDIR, std::generic_category());

  const std::vector<fs::path> steps = follow_links(given);
  const auto open_file = std::ranges::find_if(steps, is_in_proc);
  is_stream = open_file != steps.end() || (exists && !S_ISREG(status.st_mode));
  path = open_file != steps.end() ? *open_file : steps.back();
  path = fs::canonical(path.parent_path()) / path.filename();
  if (open_file == steps.end() || path.parent_path() != fs::canonical("/proc/self/fd")) return;
  if (path.filename() == "1") standard_stream = STDOUT_FILENO;
  if (path.filename() == "2") standard_stream = STDERR_FILENO;
}

void check_extension(const std::string& path, std::string_view extension) {
  std::string given = fs::path(path).extension();
  for (char& c : given) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  const bool is_text = extension == ".json" && given == ".txt";
  if (given.empty() || given == extension || is_text ||
      known_extensions.find(given + ' ') == std::string_view::npos)
    return;
  detail::fail<Error>("its name ends in {0}, but its format would be {1}. End the name in {1}.", given,
                      extension);
}

}  // namespace opyard
