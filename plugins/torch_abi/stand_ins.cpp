#include "torch_abi/stand_ins.h"

#include <dlfcn.h>

#include <cstring>

#include <opyard/base/error.h>

#include "torch_abi/shims.h"

namespace opyard::torch_abi {
namespace {

/// The headers seek a shim that is newer than their target by its name, and must not be given PyTorch's.
void* find_symbol(void* library, const char* name) {
  if (const void* const shim = Shims::all().find(name)) return const_cast<void*>(shim);
  if (library != RTLD_DEFAULT) return dlsym(library, name);
  if (void* const found = is_shim_name(name) ? nullptr : dlsym(library, name)) return found;
  // The default scope includes the caller's own libraries, and dlsym has taken this one for the caller.
  Dl_info ignored;
  void* caller = nullptr;
  return dladdr1(__builtin_return_address(0), &ignored, &caller, RTLD_DL_LINKMAP) != 0 ? dlsym(caller, name)
                                                                                       : nullptr;
}

/// A part of std::string::replace that GCC 13 moved into the standard library. `text` overlaps the string.
void replace_overlapping(void* /*string*/, char* at, std::size_t old_size, const char* text, std::size_t size,
                         std::size_t tail_size) {
  const std::string copy(text, size);
  std::memmove(at + size, at + old_size, tail_size);
  copy.copy(at, size);
}

int python_is_not_running() { return 0; }
[[noreturn]] void call_python() { throw Error("the library calls Python, which this process does not have"); }

bool is_in_process(const std::string& name) { return dlsym(RTLD_DEFAULT, name.c_str()) != nullptr; }

}  // namespace

bool is_shim_name(std::string_view name) { return name.starts_with("aoti_") || name.starts_with("torch_"); }

const void* find_stand_in(const std::string& name) {
  if (name == "dlsym") return reinterpret_cast<const void*>(&find_symbol);
  if (name == "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE15_M_replace_coldEPcmPKcmm" &&
      !is_in_process(name))
    return reinterpret_cast<const void*>(&replace_overlapping);
  // Many such libraries are also an empty Python module, so that `import` loads them.
  if ((name.starts_with("Py") || name.starts_with("_Py")) && !is_in_process(name)) {
    return name == "Py_IsInitialized" ? reinterpret_cast<const void*>(&python_is_not_running)
                                      : reinterpret_cast<const void*>(&call_python);
  }
  return nullptr;
}

}  // namespace opyard::torch_abi
