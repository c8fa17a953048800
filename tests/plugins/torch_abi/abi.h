#pragma once

// As much of PyTorch's stable ABI as the fixtures use.

#include <cstdint>

using Word = std::uint64_t;
using StackFunction = void (*)(Word*, std::uint64_t, std::uint64_t);

extern "C" {
int aoti_torch_library_init_impl(const char* name_space, const char* key, const char* file,
                                 std::uint32_t line, void** library);
int aoti_torch_library_def(void* library, const char* schema);
int torch_library_impl_v2(void* library, const char* name, StackFunction function, std::uint64_t built_with,
                          std::uint64_t target);
int aoti_torch_delete_library_object(void* library);
int aoti_torch_call_dispatcher(const char* name, const char* overload, Word* stack);
int aoti_torch_delete_tensor_object(Word tensor);
}

constexpr std::uint64_t torch_version(std::uint64_t minor) {
  return (std::uint64_t{2} << 56U) | (minor << 48U);
}

/// Defines one operator and registers its kernel, for as long as it lives.
class Registered {
 public:
  Registered(const char* name_space, const char* name, const char* schema, const char* key,
             StackFunction function, std::uint64_t target = torch_version(16), int line = __builtin_LINE()) {
    aoti_torch_library_init_impl(name_space, key, "fixture.cpp", line, &library_);
    aoti_torch_library_def(library_, schema);
    torch_library_impl_v2(library_, name, function, torch_version(99), target);
  }
  Registered(const Registered&) = delete;
  Registered& operator=(const Registered&) = delete;
  ~Registered() { aoti_torch_delete_library_object(library_); }

 private:
  void* library_ = nullptr;
};

/// GCC makes its static GNU-unique.
inline Word& shared_count() {
  static Word count = 0;
  return count;
}

/// In part.cpp.
Word count_in_part();
/// In between.cpp.
Word count_between();
