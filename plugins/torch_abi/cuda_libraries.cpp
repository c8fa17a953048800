#include "torch_abi/cuda_libraries.h"

#include <dlfcn.h>
#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include <opyard/base/error.h>
#include <opyard/base/mutex.h>

namespace opyard::torch_abi {
namespace {

struct Package {
  std::string_view library;
  std::string_view name;  // For pip. The driver has none.
};
constexpr Package packages[] = {
    {"libcudart", "nvidia-cuda-runtime"}, {"libnvrtc", "nvidia-cuda-nvrtc"},  {"libcublas", "nvidia-cublas"},
    {"libcublasLt", "nvidia-cublas"},     {"libcufft", "nvidia-cufft"},       {"libcurand", "nvidia-curand"},
    {"libcusolver", "nvidia-cusolver"},   {"libcusparse", "nvidia-cusparse"}, {"libnvjpeg", "nvidia-nvjpeg"},
    {"libcudnn", "nvidia-cudnn-cu13"},    {"libnccl", "nvidia-nccl-cu13"},    {"libcuda", ""}};

/// What it opens stays, for the hosted library to find.
bool opens(const std::string& name, int flags) {
  const DeferFork while_linking;
  return dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | flags) != nullptr;
}

std::string escaped(std::string_view text) {
  std::string pattern;
  for (const char c : text) (pattern += '\\') += c;
  return pattern;
}

/// The first match of `pattern` in a folder above `user`, such as site-packages. One of those may be open to
/// everyone, so the match's first folder must belong to the owner of `user`, or to root.
std::string beside_package(const std::string& user, const std::string& pattern) {
  struct stat own{};
  stat(user.c_str(), &own);
  std::string found;
  for (std::size_t end = user.rfind('/'); found.empty() && end != 0 && end != std::string::npos;
       end = user.rfind('/', end - 1)) {
    glob_t matches{};
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only the expansion of a tilde is not.
    glob((escaped(std::string_view(user).substr(0, end)) + '/' + pattern).c_str(), 0, nullptr, &matches);
    for (std::size_t i = 0; i < matches.gl_pathc && found.empty(); ++i) {
      const std::string match = matches.gl_pathv[i];
      struct stat top{};
      if (lstat(match.substr(0, match.find('/', end + 1)).c_str(), &top) == 0 &&
          (top.st_uid == own.st_uid || top.st_uid == 0))
        found = match;
    }
    globfree(&matches);
  }
  return found;
}

}  // namespace

std::string locate_cuda_library(const std::string& name, const std::string& user) {
  const std::string stem = name.substr(0, name.find(".so"));
  const auto* const package = std::ranges::find(packages, stem, &Package::library);
  if (package == std::end(packages) || opens(name, RTLD_NOLOAD)) return "";
  // pip's before the system's: a PyTorch that is imported later must use the one that is loaded now.
  if (std::string path = beside_package(user, "nvidia/*/lib/" + escaped(name)); !path.empty()) return path;
  if (opens(name, 0)) return "";
  for (const char* home : {static_cast<const char*>(secure_getenv("CUDA_HOME")), "/usr/local/cuda"}) {
    if (home != nullptr && *home == '/' && opens(home + ("/lib64/" + name), 0))
      return home + ("/lib64/" + name);
  }
  // A wheel may bring one for another of its libraries, with a hash in its name.
  const std::string suffix = name.substr(stem.size());
  if (std::string path = beside_package(user, "*.libs/" + stem + "[.-]*" + escaped(suffix)); !path.empty())
    return path;

  if (package->name.empty())
    throw Error("it needs " + name + ", which is not installed. Install NVIDIA's driver.");
  const bool is_cuda_12 =
      suffix == ".so.12" && (stem == "libcudart" || stem == "libnvrtc" || stem.starts_with("libcublas"));
  throw Error("it needs " + name +
              " of the CUDA runtime, even on the CPU, and that is not installed. Run `pip install " +
              std::string(package->name) + (is_cuda_12 ? "-cu12" : "") +
              "` beside it, or add that library's folder to LD_LIBRARY_PATH.");
}

}  // namespace opyard::torch_abi
