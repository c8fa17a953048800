#include <opyard/plugin/plugin.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

#include "core/base/fail.h"
#include "core/dispatcher/reclaim.h"
#include "core/plugin/c_plugin.h"
#include "core/plugin/plugin_file.h"
#include "core/plugin/shared_library.h"
#include "core/registry/modules.h"
#include "core/tensor/backends.h"

namespace opyard {

using detail::CodeImage;
using detail::FileIdentity;
using detail::Holder;
using detail::Registry;
using detail::SharedLibrary;

namespace {

/// Recursive, since a block may load another plugin. No look-up takes it: one may come from a static
/// initialiser, which holds the dynamic linker's lock, and the loader waits for that lock under this one.
std::unique_lock<std::recursive_mutex> lock_loader() {
  static auto* const mutex = new std::recursive_mutex;
  std::unique_lock lock(*mutex);
  CodeImage::close_unheld();
  return lock;
}

/// A version of a plugin that is out of service, and may still be mapped.
struct PastVersion {
  std::uint64_t serial;
  CodeImage::Range range;
  FileIdentity file;
};

/// Runs the registrations of a library that has just been opened.
void stage(const SharedLibrary& library, detail::Staging& staging) {
  const auto cpp_entry = reinterpret_cast<decltype(&opyard_cpp_plugin)>(library.symbol("opyard_cpp_plugin"));
  const detail::Module* module = cpp_entry != nullptr ? cpp_entry() : nullptr;
  if (module != nullptr) {
    if (const std::string fault = abi_fault(*module); !fault.empty()) throw Error(fault);
    if (module->is_linked)
      throw Error("it is linked into this program, so its registrations are there already");
  }
  const bool has_blocks = module != nullptr && module->first != nullptr;
  const auto c_entry = reinterpret_cast<decltype(&opyard_plugin_init)>(library.symbol("opyard_plugin_init"));
  if (!has_blocks && c_entry == nullptr) {
    throw Error(
        "it is a library, but no opyard plugin: it has no OPYARD_LIBRARY block and no opyard_plugin_init");
  }
  if (c_entry != nullptr) detail::c_api::stage_plugin(c_entry(), staging);
  if (has_blocks) run_blocks(blocks_from(module->first), staging);
}

}  // namespace

/// One path. It is never freed, so a handle is just a pointer. All of it but `path` needs the loader's lock.
struct Plugin::State {
  explicit State(std::string absolute_path) : path(std::move(absolute_path)) {}

  /// The plugin that is loaded from this path or from this file by another path, else the path's own.
  static State& find(const std::string& path) {
    static auto* const all = new std::deque<State>;
    const auto own = std::ranges::find(*all, path, &State::path);
    if (own != all->end() && own->library) return *own;
    const FileIdentity file = detail::inspect_library(path);
    for (State& state : *all) {
      if (state.library && state.file.is_same_file(file)) return state;
    }
    return own != all->end() ? *own : all->emplace_back(path);
  }

  /// Throws PluginError for whatever `action` throws, and remembers it for the errors about missing
  /// operators.
  template <class Action>
  static void attempt(const std::string& name, const Action& action) {
    detail::Staging staging(name.substr(name.rfind('/') + 1));
    try {
      action(staging);
    } catch (...) {
      const std::string cause = detail::current_exception_message();
      Registry::instance().note_failure({name, cause, staging.namespaces});
      detail::fail<PluginError>("cannot load {}: {}", name, cause);
    }
    Registry::instance().forget_failure(name);
  }

  void load() {
    if (loading)
      detail::fail<PluginError>("cannot load {}: it is being loaded, by a block that leads here", path);
    std::optional<SharedLibrary> opened;  // Outlives the staging and any exception, whose code it may have.
    loading = true;
    try {
      attempt(path, [&](detail::Staging& staging) { open_and_commit(opened, staging); });
    } catch (...) {
      loading = false;
      throw;
    }
    loading = false;
    retire_library();
    library = std::move(opened);
    file = newest_file;
  }

  void open_and_commit(std::optional<SharedLibrary>& opened, detail::Staging& staging) {
    const FileIdentity now = detail::inspect_library(path);
    check_not_overwritten(now);
    if (newest_file != FileIdentity{} && now != newest_file) ++version;
    newest_file = now;

    opened.emplace(path, version);
    detail::run_linked_blocks();  // Its dependencies' come first.
    stage(*opened, staging);
    Registry::instance().commit(staging.change, owner);
    owner = staging.change.owner;
  }

  void check_not_overwritten(const FileIdentity& now) {
    forget_unmapped();
    // A mere `touch` changes the time too, so only the size tells for certain.
    const auto overwritten = [&](const FileIdentity& mapped) {
      return mapped.is_same_file(now) && mapped.size != now.size;
    };
    if ((library && overwritten(file)) || std::ranges::any_of(past, overwritten, &PastVersion::file)) {
      throw Error(
          "it was overwritten in place while it was mapped. Replace the file instead, as linkers, mv and "
          "install do.");
    }
  }

  void retire_library() {
    if (!library) return;
    const std::uint64_t serial = library->image().serial();
    if (std::ranges::count(past, serial, &PastVersion::serial) == 0)
      past.push_back({serial, library->image().range(), file});
    const std::optional<SharedLibrary> old = std::exchange(library, std::nullopt);
  }

  void forget_unmapped() {
    std::erase_if(past, [&](const PastVersion& old) {
      return !CodeImage::is_mapped(old.serial, old.range) ||
             (library && library->image().serial() == old.serial);
    });
  }

  const std::string path;
  std::optional<SharedLibrary> library;  // The version in service.
  FileIdentity file;                     // Its file.
  std::uint64_t owner = 0;               // Of its registrations.
  FileIdentity newest_file;              // The last one opened, whether or not it loaded.
  unsigned version = 0;                  // Counts the files that have been at the path.
  std::vector<PastVersion> past;
  bool loading = false;
};

Plugin load_plugin(const std::string& path_or_name) {
  detail::run_linked_blocks();
  const auto lock = lock_loader();
  Plugin::State* state = nullptr;
  Plugin::State::attempt(path_or_name, [&](detail::Staging& /*staging*/) {
    state = &Plugin::State::find(detail::locate_plugin(path_or_name));
  });
  if (!state->library) state->load();
  return Plugin(*state);
}

void detail::load_cuda_plugin() {
  run_linked_blocks();
  if (registered_backend(DeviceType::CUDA)) return;
  // By this name alone, so that some other libcuda.so on the path is not taken for it.
  if (const std::optional<std::string> path = find_in_plugin_folders({"libopyard_cuda.so"}))
    load_plugin(*path);
}

const std::string& Plugin::path() const noexcept { return state_->path; }

bool Plugin::is_loaded() const {
  const auto lock = lock_loader();
  return state_->library.has_value();
}

void Plugin::unload() const {
  const auto lock = lock_loader();
  if (!state_->library) return;
  Registry::instance().remove(std::exchange(state_->owner, 0));
  state_->retire_library();
}

void Plugin::reload() const {
  const auto lock = lock_loader();
  state_->load();
}

std::vector<std::string> Plugin::holders() const {
  const auto lock = lock_loader();
  detail::collect_garbage();
  state_->forget_unmapped();
  std::vector<std::string> reasons;
  for (const PastVersion& old : state_->past) {
    const std::size_t kernels = CodeImage::count(old.serial, Holder::Kernel);
    const std::size_t objects = CodeImage::count(old.serial, Holder::Object);
    if (kernels > 0) {
      reasons.push_back(
          fmt::format("kernels ({}): a call that began before their removal is still running, or a Library "
                      "of the plugin's own still has them",
                      kernels));
    }
    if (objects > 0) {
      reasons.push_back(fmt::format(
          "objects ({}): tensor deleters, allocators, attachments, opaque values or lambda captures",
          objects));
    }
    if (kernels == 0 && objects == 0) {
      reasons.emplace_back(
          "the dynamic linker: it has GNU-unique symbols or thread_local destructors, or something else "
          "links or opened it");
    }
  }
  return reasons;
}

}  // namespace opyard
