#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/registry/registration.h>

/// A block of registrations for a namespace, with `m` as its Library. A plugin's blocks run at each load, and
/// take effect together or not at all. Those of a program and the libraries that it links run before the
/// first use of the registry. A namespace may have any number of blocks.
#define OPYARD_LIBRARY(name_space, m) OPYARD_DETAIL_BLOCK(#name_space, nullptr, m, __COUNTER__)

/// Likewise, with a key for the kernels and fallbacks that are given none.
#define OPYARD_LIBRARY_IMPL(name_space, key, m) OPYARD_DETAIL_BLOCK(#name_space, #key, m, __COUNTER__)

// The second step expands __COUNTER__ before it is pasted.
#define OPYARD_DETAIL_BLOCK(name_space, key, m, n) OPYARD_DETAIL_NUMBERED_BLOCK(name_space, key, m, n)
// NOLINTBEGIN(bugprone-macro-parentheses): `m` is a parameter's name.
#define OPYARD_DETAIL_NUMBERED_BLOCK(name_space, key, m, n)                                \
  static void opyard_block_body_##n(::opyard::Library& m);                                 \
  static ::opyard::detail::Block opyard_block_##n{name_space, key, &opyard_block_body_##n, \
                                                  ::opyard::detail::this_module};          \
  static void opyard_block_body_##n(::opyard::Library& m)
// NOLINTEND(bugprone-macro-parentheses)

namespace opyard::detail {

/// Changes whenever a C++ plugin has to be compiled again.
inline constexpr std::uint32_t cpp_abi_version = 6;

struct Block;

/// The blocks of one shared object. In every version, the first two fields are these.
struct Module {
  std::uint32_t abi_version = cpp_abi_version;
  std::uint32_t library_abi =
      sizeof(std::string) | (sizeof(std::vector<int>) << 8U);  ///< Tells libraries apart.
  Block* first = nullptr;
  Block* last = nullptr;
  Block* unrun = nullptr;  ///< In a linked library, the first that has yet to run.
  bool is_linked = false;
};

/// Hidden, so that each shared object has its own.
[[gnu::visibility("hidden")]] inline constinit Module this_module;

OPYARD_API void link_block(Module& module, Block& block) noexcept;

/// Its constructor runs inside dlopen, so it only joins a list.
struct Block {
  Block(const char* block_namespace, const char* block_key, void (*block_body)(Library&),
        Module& module) noexcept
      : name_space(block_namespace), key(block_key), body(block_body) {
    link_block(module, *this);
  }

  const char* name_space;
  const char* key;
  void (*body)(Library&);
  Block* next = nullptr;
};

}  // namespace opyard::detail

/// The entry symbol of a C++ plugin.
extern "C" [[gnu::used]] OPYARD_API inline opyard::detail::Module* opyard_cpp_plugin() noexcept {
  return &opyard::detail::this_module;
}
