#include "core/plugin/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <opyard/base/error.h>

#include "core/registry/modules.h"

namespace opyard::detail {
namespace {

/// dlopen answers a name that it knows with the old image, without a look at the disk. Given a new name, it
/// opens the file and compares inodes. So each version gets its own spelling of the one path, with its number
/// in binary as "./" and ".//" steps. Unlike a copy, that needs no folder to write to, and leaves $ORIGIN and
/// the debugger's symbols right.
std::string spelling(const std::string& path, unsigned version) {
  std::string steps;
  for (; version != 0; version /= 2) steps += version % 2 == 0 ? "./" : ".//";
  return std::string(path).insert(path.rfind('/') + 1, steps);
}

std::string dlopen_failure(const std::string& name) {
  const char* message = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
  std::string reason = message != nullptr ? message : "dlopen failed";
  if (reason.starts_with(name + ": ")) reason.erase(0, name.size() + 2);
  return reason;
}

/// Keeps what the plugin links for good. Such libraries are not written to be unmapped: libgomp's idle
/// threads, for one, would be left without their code.
void pin_dependencies(const link_map& library) {
  const char* strings = nullptr;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_STRTAB) continue;
    // Some architectures leave the dynamic section unrelocated.
    const ElfW(Addr) address = entry->d_un.d_ptr + (entry->d_un.d_ptr < library.l_addr ? library.l_addr : 0);
    strings = reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
  for (const ElfW(Dyn)* entry = library.l_ld; strings != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag != DT_NEEDED) continue;
    if (void* handle = dlopen(strings + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
      dlclose(handle);
  }
}

}  // namespace

// RTLD_NOW: an unresolved symbol is an error here, and not a crash in some later call.
SharedLibrary::SharedLibrary(const std::string& path, unsigned version) {
  const std::string name = spelling(path, version);
  const ModuleCapture capture(name);
  handle_ = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  link_map* library = nullptr;
  if (handle_ == nullptr || dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) {
    throw Error(dlopen_failure(name));
  }
  pin_dependencies(*library);
  hold_ = CodeHold(
      CodeImage::open(handle_, shared_object_at(library->l_ld).range, path.substr(path.rfind('/') + 1)));
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  return image().range().contains(address) ? address : nullptr;
}

}  // namespace opyard::detail
