#pragma once

// The loader's side of <opyard/plugin/abi_host.h>.

#include <link.h>

#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/plugin/host_search.h"

namespace opyard::detail {

class SharedLibrary;

/// A library of another runtime, while it is being loaded. That runtime may be in the process too, now or
/// later, with its own mapping of the same file. So the copy shares no name and no symbol with either.
class HostedLibrary {
 public:
  using Load = absl::FunctionRef<const SharedLibrary&(const std::string& path)>;
  using Dlopen = void* (*)(const char* name, int flags);

  /// `elf` must outlive it.
  HostedLibrary(const ElfFile& elf, const std::string& path, Host host);

  /// Decides what each of its links leads to. A dependency that needs the host too is in the library's run
  /// path, among `hosted_paths` or in the library's folder, and `load` loads it. Throws Error.
  void link(std::span<const std::string> hosted_paths, Load load, Dlopen own_dlopen);

  /// Empty for a dependency that keeps its name.
  std::string replacement_for(const std::string& dependency) const;
  /// The dynamic symbol table as `link` left it, or the start of that.
  std::span<const ElfSymbol> symbols() const noexcept { return symbols_; }

  /// Throws Error if the dynamic linker found it a dependency that needs the host, and so has the real
  /// runtime.
  void check_dependencies(const link_map& library) const;

 private:
  const void* in_hosted_dependency(const ElfSymbol& symbol) const;
  bool is_in_plain_dependency(std::string name) const;
  void bind_imports(Dlopen own_dlopen);
  void confine_statics();

  const ElfFile& elf_;
  Host host_;
  std::string strings_;
  std::vector<ElfSymbol> symbols_;
  LibraryLinks links_;
  std::vector<const SharedLibrary*> hosted_dependencies_;
  std::string plain_names_;  // The string tables of the other dependencies, outside the system's folders.
};

/// dlopen, for the hosted code at `caller`. For a library that needs hosting, `host` gives the name of its
/// copy.
void* open_for_hosted_caller(const char* name, int flags, const void* caller,
                             absl::FunctionRef<std::string(const std::string& path)> host);

}  // namespace opyard::detail
