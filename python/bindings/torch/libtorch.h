#pragma once

// The PyTorch that this process has loaded. Nothing links to it: every function is looked up in its
// libraries.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "python/bindings/interpreter.h"

namespace opyard::python::torch {

/// A value in the stable ABI: a number, or a pointer that owns what it points to.
using Word = std::uint64_t;
/// It leaves its results where it found its arguments, which it frees.
using StableKernel = void (*)(Word* stack, std::uint64_t arguments, std::uint64_t results);
/// Zero, or a failure for `check`.
using Status = std::int32_t;

struct TheirTensor;
using Handle = TheirTensor*;
using Ints = const std::int64_t*;

// The functions of the stable ABI, with their names less the prefix.
#define OPYARD_TORCH_SHIMS(X)                                                                                \
  X(aoti_torch_, clone, Status(Handle, Handle*))                                                             \
  X(aoti_torch_, delete_library_object, Status(void*))                                                       \
  X(aoti_torch_, delete_tensor_object, Status(Handle))                                                       \
  X(aoti_torch_, device_type_cpu, std::int32_t())                                                            \
  X(aoti_torch_, empty_strided,                                                                              \
    Status(std::int64_t, Ints, Ints, std::int32_t, std::int32_t, std::int32_t, Handle*))                     \
  X(aoti_torch_, get_data_ptr, Status(Handle, void**))                                                       \
  X(aoti_torch_, get_dim, Status(Handle, std::int64_t*))                                                     \
  X(aoti_torch_, get_dtype, Status(Handle, std::int32_t*))                                                   \
  X(aoti_torch_, get_sizes, Status(Handle, Ints*))                                                           \
  X(aoti_torch_, get_storage_offset, Status(Handle, std::int64_t*))                                          \
  X(aoti_torch_, get_storage_size, Status(Handle, std::int64_t*))                                            \
  X(aoti_torch_, get_strides, Status(Handle, Ints*))                                                         \
  X(aoti_torch_, grad_mode_is_enabled, bool())                                                               \
  X(aoti_torch_, library_init_impl, Status(const char*, const char*, const char*, std::uint32_t, void**))    \
  X(aoti_torch_, new_tensor_handle, Status(Handle, Handle*))                                                 \
  X(aoti_torch_, new_uninitialized_tensor, Status(Handle*))                                                  \
  X(aoti_torch__, reinterpret_tensor, Status(Handle, std::int64_t, Ints, Ints, std::int64_t, Handle*))       \
  X(torch_, call_dispatcher, Status(const char*, const char*, Word*, std::uint64_t))                         \
  X(torch_, decref_symint, Status(Word))                                                                     \
  X(torch_, delete_generator, Status(Word))                                                                  \
  X(torch_, delete_list, Status(Word))                                                                       \
  X(torch_, delete_stable_ivalue, Status(Word*))                                                             \
  X(torch_, delete_string, Status(Word))                                                                     \
  X(torch_, device_from_pyobject, Status(PyObject*, std::int32_t*, std::int32_t*))                           \
  X(torch_, device_to_pyobject, Status(std::int32_t, std::int32_t, PyObject**))                              \
  X(torch_, dtype_from_pyobject, Status(PyObject*, std::int32_t*))                                           \
  X(torch_, dtype_to_pyobject, Status(std::int32_t, PyObject**))                                             \
  X(torch_, exception_get_what_without_backtrace, const char*())                                             \
  X(torch_, from_blob,                                                                                       \
    Status(void*, std::int64_t, Ints, Ints, std::int64_t, std::int32_t, std::int32_t, std::int32_t, Handle*, \
           std::int32_t, const std::uint8_t*, std::int64_t, void (*)(void*, void*), void*))                  \
  X(torch_, generator_from_pyobject, Status(PyObject*, Word*))                                               \
  X(torch_, generator_to_pyobject, Status(Word, PyObject**))                                                 \
  X(torch_, is_inference, Status(Handle, bool*))                                                             \
  X(torch_, layout_from_pyobject, Status(PyObject*, std::int32_t*))                                          \
  X(torch_, layout_to_pyobject, Status(std::int32_t, PyObject**))                                            \
  X(torch_, library_impl_v2, Status(void*, const char*, StableKernel, std::uint64_t, std::uint64_t))         \
  X(torch_, list_get_item, Status(Word, std::size_t, Word*))                                                 \
  X(torch_, list_push_back, Status(Word, Word))                                                              \
  X(torch_, list_size, Status(Word, std::size_t*))                                                           \
  X(torch_, memory_format_from_pyobject, Status(PyObject*, std::int32_t*))                                   \
  X(torch_, memory_format_to_pyobject, Status(std::int32_t, PyObject**))                                     \
  X(torch_, new_list_reserve_size, Status(std::size_t, Word*))                                               \
  X(torch_, new_stable_ivalue, Status(Word**))                                                               \
  X(torch_, new_string_handle, Status(const char*, std::size_t, Word*))                                      \
  X(torch_, string_c_str, Status(Word, const char**))                                                        \
  X(torch_, string_length, Status(Word, std::size_t*))                                                       \
  X(torch_, symint_from_int, Status(std::int64_t, Word*))                                                    \
  X(torch_, symint_maybe_as_int, Status(Word, std::int64_t*, bool*))                                         \
  X(torch_, tensor_from_pyobject, Status(PyObject*, Handle*))                                                \
  X(torch_, tensor_to_pyobject, Status(Handle, void*, PyObject**))

struct Shims {
#define OPYARD_SHIM(prefix, name, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
  OPYARD_TORCH_SHIMS(OPYARD_SHIM)
#undef OPYARD_SHIM
};

/// c10::OperatorHandle. Its destructor decides how a function returns it.
struct OperatorHandle {
  ~OperatorHandle() {}  // NOLINT(modernize-use-equals-default)

  const void* entry;
  const void* place;
};

/// What the stable ABI lacks. These are C++ functions that PyTorch exports.
struct Internals {
  void* (*dispatcher)() = nullptr;
  OperatorHandle (*find_operator)(void* dispatcher, const char* name, const char* overload) = nullptr;
  bool (*has_kernel_for_any)(const void* entry, std::uint64_t keys) = nullptr;  ///< Alias keys do not count.
  bool (*requires_grad)(const void* tensor_impl) = nullptr;
  bool (*has_forward_level)() = nullptr;
  void (*bump_version)(Handle) = nullptr;
  int (*current_graph_task)() = nullptr;  ///< -1 outside a backward pass.
  PyObject* (*symint_to_python)(const Word*, std::uint8_t policy, PyObject* parent) = nullptr;
  bool (*symint_from_python)(Word*, PyObject*, bool converts) = nullptr;
};

/// What opyard.torch._native has measured in this PyTorch. The places are offsets in bytes.
struct Measures {
  std::uint64_t plain_keys = 0;  ///< All that an ordinary tensor on the CPU, or an ordinary thread, may have.
  std::uint64_t cpu_keys = 0;    ///< Those that each such tensor has.
  std::uint64_t view_key = 0;    ///< ADInplaceOrView
  std::uint64_t autograd_keys = 0;
  std::size_t keys_place = 0;       ///< In a TensorImpl.
  std::size_t storage_place = 0;    ///< Likewise. Zero if it, or one of the next two, is not known.
  std::size_t resizable_place = 0;  ///< In a StorageImpl.
  std::size_t allocator_place = 0;  ///< Likewise.
  std::uintptr_t allocator = 0;     ///< The CPU's.
};

// `attach` sets these once. After that, everything here is for any thread, and needs no GIL.
extern Shims shims;
extern Internals internals;
extern Measures measures;

/// The version of the ABI that this code is written for: 2.16.
inline constexpr std::uint64_t abi_version = std::uint64_t{0x0210} << 48U;

/// `library` is the path of the loaded libtorch_python.so. Throws LookupError if something is missing.
void attach(const std::string& library, const Measures& measured);

/// Throws an Error with PyTorch's message.
[[noreturn]] void throw_their_error();

inline void check(Status status) {
  if (status != 0) throw_their_error();
}

/// Calls a shim whose last parameter receives a `T`.
template <class T, class Shim, class... Args>
T get(Shim shim, Args... args) {
  T result{};
  check(shim(args..., &result));
  return result;
}

struct DeleteHandle {
  void operator()(Handle tensor) const noexcept { shims.delete_tensor_object(tensor); }
};
using OwnedHandle = std::unique_ptr<TheirTensor, DeleteHandle>;

/// The TensorImpl, which all handles to one tensor share.
inline std::byte* impl_of(Handle tensor) noexcept { return *reinterpret_cast<std::byte* const*>(tensor); }

/// Whether it is a dense tensor on the CPU that no subclass, transform or lazy negation has a say in.
bool is_plain(Handle tensor) noexcept;

/// The dispatch keys that a thread includes and excludes, each as its difference from the default.
struct ThreadKeys {
  std::uint64_t included;
  std::uint64_t excluded;
};
ThreadKeys& thread_keys() noexcept;

/// Changes the keys that this thread excludes, for a scope.
class ExcludedKeys {
 public:
  explicit ExcludedKeys(std::uint64_t added, std::uint64_t removed = 0) noexcept
      : excluded_(thread_keys().excluded),
        before_(std::exchange(excluded_, (excluded_ | added) & ~removed)) {}
  ExcludedKeys(const ExcludedKeys&) = delete;
  ExcludedKeys& operator=(const ExcludedKeys&) = delete;
  ~ExcludedKeys() { excluded_ = before_; }

 private:
  std::uint64_t& excluded_;
  std::uint64_t before_;
};

/// Whether no mode, tracer or transform is waiting for this thread's calls.
inline bool is_plain_thread() noexcept { return (thread_keys().included & ~measures.plain_keys) == 0; }

/// Lets PyTorch replace the memory of a tensor from `from_blob` when it must grow. Needs a `storage_place`.
void make_resizable(Handle tensor) noexcept;

}  // namespace opyard::python::torch
