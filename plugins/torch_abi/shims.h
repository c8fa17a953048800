#pragma once

// The C functions that a library on PyTorch's stable ABI imports, which PyTorch calls shims. None is
// exported: the loader writes their addresses into the library's copy.

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace opyard::torch_abi {

/// A value on a kernel's stack, PyTorch's StableIValue. Only the schema says what it is.
using Word = std::uint64_t;
using Status = std::int32_t;

constexpr std::uint64_t version(std::uint64_t major, std::uint64_t minor) {
  return (major << 56U) | (minor << 48U);
}
/// The newest release of PyTorch whose ABI this has.
inline constexpr std::uint64_t hosted_version = version(2, 16);
/// "2.16"
std::string version_text(std::uint64_t version);

/// Keeps the message of the exception that is being handled, and returns the status for it.
Status note_failure();
/// The message of this thread's last shim that failed.
const std::string& last_failure();

class Shims {
 public:
  static const Shims& all();

  /// Null if there is none of that name.
  const void* find(std::string_view name) const;

  /// A lambda with the shim's parameters and no captures. The shim returns a status, and fails if it throws.
  template <class Lambda>
  void add(std::string_view name, Lambda /*body*/) {
    add_exact(name, with_status<Lambda>(&Lambda::operator()));
  }
  /// A function with the shim's own signature.
  template <class Result, class... Args>
  void add_exact(std::string_view name, Result (*function)(Args...)) {
    insert(name, reinterpret_cast<const void*>(function));
  }

 private:
  template <class Lambda, class... Args>
  static auto with_status(void (Lambda::* /*signature*/)(Args...) const) -> Status (*)(Args...) {
    return [](Args... args) -> Status {
      try {
        Lambda()(args...);
        return 0;
      } catch (...) {
        return note_failure();
      }
    };
  }
  void insert(std::string_view name, const void* address);

  std::unordered_map<std::string, const void*> addresses_;
};

// One for each file.
void add_blas_shims(Shims& shims);
void add_code_shims(Shims& shims);
void add_cpu_shims(Shims& shims);
void add_device_shims(Shims& shims);
void add_dispatch_shims(Shims& shims);
void add_library_shims(Shims& shims);
void add_operator_shims(Shims& shims);
void add_python_shims(Shims& shims);
void add_tensor_shims(Shims& shims);
void add_thread_shims(Shims& shims);
void add_value_shims(Shims& shims);

}  // namespace opyard::torch_abi
