#pragma once

// How the loader takes a library that was built for another runtime. The loader maps and edits the library,
// and a host stands in for that runtime. plugins/torch_abi/ is the host of PyTorch's stable ABI.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/registry/registration.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

/// What a library asks of the dynamic linker, and what it is to get instead.
struct LibraryLinks {
  struct Dependency {
    std::string name;
    bool is_found = false;         ///< In its run path or LD_LIBRARY_PATH, or among the hosted libraries.
    std::string replacement = {};  ///< The path to link, or empty for the usual search.
  };
  struct Import {
    std::string name;
    bool is_weak = false;
    /// With one, the dynamic linker never seeks the name, so it cannot find another provider.
    std::optional<const void*> address = {};
  };

  std::string path;
  std::vector<Dependency> dependencies;
  std::vector<Import> imports;
};

/// The loader calls these one at a time, and a function refuses the library by throwing. A hosted library
/// stays mapped once it has been initialised, and `library` is then the same address in each call about it.
class AbiHost {
 public:
  virtual bool recognises(const LibraryLinks& links) const = 0;
  /// Whether the library of this file name is a part of the runtime that the host stands in for.
  virtual bool replaces(std::string_view name) const = 0;
  /// Fills in what it can of the addresses and replacements that are still empty. `is_provided` tells whether
  /// one of the library's own dependencies has a symbol.
  virtual void link(LibraryLinks& links,
                    const std::function<bool(const std::string&)>& is_provided) const = 0;
  /// Runs the library's static initialisers, and keeps what they register.
  virtual void initialise(const void* library, const std::function<void()>& initialisers) = 0;
  /// Repeats those registrations, at each load, in Libraries that `open` makes for their namespaces.
  virtual void stage(const void* library, const std::function<Library(std::string_view)>& open) = 0;
  /// At an unload, takes back what the library has registered since it was staged.
  virtual void withdraw(const void* library) noexcept = 0;

 protected:
  ~AbiHost() = default;
};

// A tensor as one pointer, for a host to hand out with no allocation. An undefined one is null.

/// The pointer takes over the reference.
inline void* release_pointer(Tensor tensor) noexcept {
  return detail::TensorAccess::release(std::move(tensor));
}
/// The reverse.
inline Tensor adopt_pointer(void* pointer) noexcept {
  return detail::TensorAccess::adopt(static_cast<detail::TensorImpl*>(pointer));
}
/// Counts no reference, and is good for as long as the variable `pointer` is.
inline const Tensor& borrow_pointer(void* const& pointer) noexcept {
  return detail::TensorAccess::lend(pointer);
}

}  // namespace opyard

/// The entry symbol of a host.
extern "C" OPYARD_API opyard::AbiHost* opyard_abi_host();
