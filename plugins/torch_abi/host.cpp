// The entry of the host: which libraries it takes, and what they link.

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <opyard/base/error.h>
#include <opyard/plugin/abi_host.h>

#include "torch_abi/cuda_libraries.h"
#include "torch_abi/libraries.h"
#include "torch_abi/shims.h"
#include "torch_abi/stand_ins.h"

namespace opyard::torch_abi {
namespace {

constexpr std::string_view torch_libraries[] = {
    "libc10.so",        "libc10_cuda.so",          "libtorch.so",       "libtorch_cpu.so",
    "libtorch_cuda.so", "libtorch_global_deps.so", "libtorch_python.so"};

/// Whether it is the mangled name of something in one of PyTorch's C++ namespaces.
bool is_classic(std::string_view name) {
  if (!name.starts_with("_Z")) return false;
  name.remove_prefix(std::min(name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1), name.size()));
  return name.starts_with("2at") || name.starts_with("3c10") || name.starts_with("5torch") ||
         name.starts_with("6caffe2");
}

/// Without its parameters.
std::string demangled(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  const std::string_view whole = text ? text.get() : name.c_str();
  return std::string(whole.substr(0, whole.find_first_of("(<")));
}

using IsProvided = std::function<bool(const std::string&)>;

void bind_imports(std::vector<LibraryLinks::Import>& imports, const IsProvided& is_provided) {
  std::string missing;
  for (LibraryLinks::Import& import : imports) {
    if (import.address) continue;
    if (is_classic(import.name) && !import.is_weak) {
      throw Error("it is built on PyTorch's classic C++ ABI, which only PyTorch can load: it uses " +
                  demangled(import.name) +
                  ". Use a release of it for the stable ABI, or port it to torch/csrc/stable and "
                  "STABLE_TORCH_LIBRARY.");
    }
    if (const void* const shim = Shims::all().find(import.name)) {
      import.address = shim;
    } else if (is_shim_name(import.name) && !is_provided(import.name)) {
      import.address = nullptr;
      if (!import.is_weak) missing += (missing.empty() ? "" : ", ") + import.name;
    } else if (const void* const stand_in = import.is_weak ? nullptr : find_stand_in(import.name)) {
      import.address = stand_in;
    }
  }
  if (missing.empty()) return;
  throw Error("it uses " + missing +
              ", which opyard does not support. It has what torch/csrc/stable calls in PyTorch " +
              version_text(hosted_version) +
              ": keep to those headers, with a TORCH_TARGET_VERSION of that or less.");
}

class Host final : public AbiHost {
 public:
  bool recognises(const LibraryLinks& links) const override {
    const auto is_of_torch = [](const LibraryLinks::Import& import) {
      return import.name.starts_with("aoti_torch_") || Shims::all().find(import.name) != nullptr ||
             is_classic(import.name);
    };
    return std::ranges::any_of(links.imports, is_of_torch) ||
           std::ranges::any_of(links.dependencies,
                               [this](const auto& dependency) { return replaces(dependency.name); });
  }

  bool replaces(std::string_view name) const override {
    return std::ranges::count(torch_libraries, name) > 0;
  }

  void link(LibraryLinks& links, const IsProvided& is_provided) const override {
    bind_imports(links.imports, is_provided);
    for (LibraryLinks::Dependency& dependency : links.dependencies) {
      if (!dependency.is_found && dependency.replacement.empty())
        dependency.replacement = locate_cuda_library(dependency.name, links.path);
    }
  }

  void initialise(const void* library, const std::function<void()>& initialisers) override {
    collect_registrations(library, initialisers);
  }

  void stage(const void* library, const std::function<Library(std::string_view)>& open) override {
    stage_registrations(library, open);
  }

  void withdraw(const void* library) noexcept override { withdraw_registrations(library); }
};

}  // namespace
}  // namespace opyard::torch_abi

opyard::AbiHost* opyard_abi_host() {
  static constinit opyard::torch_abi::Host host;
  return &host;
}
