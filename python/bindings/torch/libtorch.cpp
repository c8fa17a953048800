#include "python/bindings/torch/libtorch.h"

#include <dlfcn.h>

#include <cstring>

#include <opyard/detail/fail.h>

namespace opyard::python::torch {
namespace {

/// A search in it also covers the libraries that it needs, and no others.
void* libtorch = nullptr;

constexpr const char* thread_keys_name = "_ZN3c104impl26raw_local_dispatch_key_setE";

void* address_of(const char* name) {
  void* const address = dlsym(libtorch, name);
  if (address == nullptr) detail::fail<LookupError>("this PyTorch does not export {}", name);
  return address;
}

template <class Function>
void look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(address_of(name));
}

template <class T>
T read(const std::byte* place) noexcept {
  T value;
  std::memcpy(static_cast<void*>(&value), place, sizeof(T));
  return value;
}

}  // namespace

Shims shims;
Internals internals;
Measures measures;

void attach(const std::string& library, const Measures& measured) {
  libtorch = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (libtorch == nullptr) detail::fail<LookupError>("{} is not loaded", library);
#define OPYARD_SHIM(prefix, name, ...) look_up(shims.name, #prefix #name);
  OPYARD_TORCH_SHIMS(OPYARD_SHIM)
#undef OPYARD_SHIM
  look_up(internals.dispatcher, "_ZN3c1010Dispatcher13realSingletonEv");
  look_up(internals.find_operator, "_ZN3c1010Dispatcher17findSchemaOrThrowEPKcS2_");
  look_up(internals.has_kernel_for_any,
          "_ZNK3c104impl13OperatorEntry26hasKernelForAnyDispatchKeyENS_14DispatchKeySetE");
  look_up(internals.requires_grad, "_ZNK3c1010TensorImpl13requires_gradEv");
  look_up(internals.has_forward_level, "_ZN5torch8autograd14ForwardADLevel13has_any_levelEv");
  look_up(internals.bump_version, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE");
  look_up(internals.current_graph_task, "_ZN5torch8autograd25get_current_graph_task_idEv");
  look_up(internals.symint_to_python,
          "_ZN8pybind116detail11type_casterIN3c106SymIntEvE4castERKS3_NS_19return_value_policyENS_6handleE");
  look_up(internals.symint_from_python, "_ZN8pybind116detail11type_casterIN3c106SymIntEvE4loadENS_6handleEb");
  address_of(thread_keys_name);
  measures = measured;
}

void throw_their_error() { throw Error(shims.exception_get_what_without_backtrace()); }

bool is_plain(Handle tensor) noexcept {
  const auto keys = read<std::uint64_t>(impl_of(tensor) + measures.keys_place);
  return (keys & ~measures.plain_keys) == 0 && (keys & measures.cpu_keys) == measures.cpu_keys;
}

ThreadKeys& thread_keys() noexcept {
  // For a thread-local variable, dlsym gives the calling thread's.
  static constinit thread_local ThreadKeys* keys = nullptr;
  if (keys == nullptr) keys = static_cast<ThreadKeys*>(dlsym(libtorch, thread_keys_name));
  return *keys;
}

void make_resizable(Handle tensor) noexcept {
  auto* const storage = read<std::byte*>(impl_of(tensor) + measures.storage_place);
  std::memcpy(storage + measures.allocator_place, &measures.allocator, sizeof measures.allocator);
  storage[measures.resizable_place] = std::byte{1};
}

}  // namespace opyard::python::torch
