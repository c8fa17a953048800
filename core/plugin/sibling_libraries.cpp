#include "core/plugin/sibling_libraries.h"

#include <dlfcn.h>

#include <atomic>

#include <absl/cleanup/cleanup.h>

#include <opyard/base/mutex.h>
#include <opyard/detail/fail.h>

#include "core/plugin/dlopen_failure.h"
#include "core/plugin/plugin_search.h"
#include "core/registry/modules.h"
#include "core/registry/operator_names.h"

namespace opyard::detail {
namespace {

/// The soname comes first: an installation for running programs has no other link.
std::optional<std::string> find_library(const std::string& name) {
  constexpr std::string_view version = OPYARD_VERSION;
  return find_in_plugin_folders(
      {fmt::format("{}.so.{}", name, version.substr(0, version.rfind('.'))), name + ".so"});
}

void* open_for_good(const std::string& path) {
  const DeferFork while_linking;
  // Local, so that oneDNN and SLEEF do not meet another library's copies. A plugin finds opyard by its
  // sonames.
  return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
}

/// A refusal of another library's blocks is no reason to go without the operators. Later errors cite it.
void run_blocks_past_refusals() {
  for (;;) {
    try {
      run_linked_blocks();
      return;
    } catch (const RegistrationError&) {  // NOLINT(bugprone-empty-catch): each is thrown once.
    }
  }
}

}  // namespace

void* load_sibling_library(const std::string& name) {
  const std::optional<std::string> path = find_library(name);
  if (!path) return nullptr;
  const LoaderLock lock;
  const ModuleCapture capture;  // So no other thread runs the first blocks before the last are there.
  void* const handle = open_for_good(*path);
  if (handle == nullptr) {
    const std::string cause = dlopen_failure(*path, *path);
    Registry::instance().note_failure({*path, cause, {}});
    fail<PluginError>("cannot load {}: {}", *path, cause);
  }
  Registry::instance().forget_failure(*path);
  run_linked_blocks();
  return handle;
}

void load_built_in_operators() {
  static constinit std::atomic<bool> has_tried{false};
  if (has_tried) return;
  run_blocks_past_refusals();
  const LoaderLock lock;  // A thread that comes second waits here for the operators.
  if (has_tried) return;
  const absl::Cleanup at_end = [] { has_tried = true; };
  if (operator_names("aten").empty()) load_sibling_library("libopyard_ops");
}

}  // namespace opyard::detail
