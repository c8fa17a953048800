#include "core/plugin/shared_library.h"

#include <dlfcn.h>

#include <tuple>

#include <opyard/base/error.h>
#include <opyard/base/mutex.h>

#include "core/plugin/debugger.h"
#include "core/plugin/dlopen_failure.h"
#include "core/plugin/hosted_library.h"
#include "core/plugin/link_maps.h"
#include "core/registry/modules.h"

// A child would find the dynamic linker's lists, or that of the destructors, half changed and locked. So
// forks are deferred around everything here that changes them.

namespace opyard::detail {
namespace {

/// Before they are pinned, so that they can be compiled again and the load retried.
void check_dependencies(const link_map& library) {
  if (!has_met_another_abi()) return;
  for (const link_map* dependency : dependencies_of(library)) check_linked_abi(*dependency);
}

}  // namespace

std::optional<SharedLibrary> SharedLibrary::find(const std::string& name) {
  const DeferFork while_linking;
  void* const handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
  if (handle == nullptr) {
    dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
    return std::nullopt;
  }
  SharedLibrary found;
  const link_map& library = found.take(handle);
  pin_dependencies(library);
  found.make_image(library, name);
  return found;
}

SharedLibrary::SharedLibrary(const PluginFile& file, const std::string& name,
                             std::span<const LoadedPlugin> loaded, const HostedLibrary* hosted) {
  const std::string folder = folder_of(file.path());
  std::string opened_by = name;
  if (file.copy() != nullptr) {
    initialisers_ = edit_copy(file, loaded, hosted);
    opened_by = std::string(name.size(), '/') + file.copy()->path();  // Room for `rename_library`.
  }

  const DeferFork while_linking;
  const DebuggerWatch debugger;
  // RTLD_NOW: an unresolved symbol is an error here, and not a crash in some later call.
  void* const handle = dlopen(opened_by.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Error(dlopen_failure(opened_by, file.path()));
  link_map& library = take(handle);
  if (file.copy() != nullptr) {
    uninitialised_.reset(&library);
  } else {
    detach_from_file(library, file.elf().segments());
  }
  check_dependencies(library);
  if (hosted != nullptr) hosted->check_dependencies(library);
  pin_dependencies(library);
  make_image(library, name);
  if (file.copy() == nullptr) return;
  set_origin(library, folder);
  locate_file_ids(library, file.copy()->file());
  // Last: the dynamic linker may keep a library that failed above, and `find` must not give that one. A
  // debugger that has seen the old name would take the library for unloaded, and leave its breakpoints in the
  // code.
  if (!debugger.has_stopped_thread()) rename_library(library, name);
}

void SharedLibrary::initialise() {
  if (!uninitialised_) return;
  const DeferFork while_initialising;
  uninitialised_.get_deleter().has_started = true;
  run_initialisers(*uninitialised_, initialisers_);
  std::ignore = uninitialised_.release();
}

void SharedLibrary::keep_mapped() const noexcept {
  const DeferFork while_linking;
  if (void* const handle = dlopen(name(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) dlclose(handle);
}

const char* SharedLibrary::name() const noexcept {
  return shared_object_at(reinterpret_cast<const void*>(image().range().begin)).path();
}

void SharedLibrary::stand_for(FileId file) noexcept {
  link_map* library = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  stands_for_file_ = set_file_id(*library, file);
}

void SharedLibrary::stand_down() noexcept {
  if (stands_for_file_) stand_for({});
  stands_for_file_ = false;
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  return image().range().contains(address) ? address : nullptr;
}

link_map& SharedLibrary::take(void* handle) noexcept {
  reference_.reset(handle_ = handle);
  link_map* library = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  return *library;
}

void SharedLibrary::make_image(const link_map& library, const std::string& name) {
  hold_ = CodeHold(CodeImage::open(handle_, shared_object_at(library.l_ld).range, file_name_of(name)));
  std::ignore = reference_.release();
}

void SharedLibrary::Close::operator()(void* handle) const noexcept {
  const DeferFork while_closing;
  dlclose(handle);
}

// Not left to dlclose: a static Library of the plugin's own would hold it open, and keep its kernels in
// service.
void SharedLibrary::Abandon::operator()(link_map* library) const noexcept {
  if (has_started && shares_statics(*library)) return;
  const DeferFork while_finalising;
  if (has_started) run_finalisers(*library);
  cancel_finalisers(*library);
}

}  // namespace opyard::detail
