#pragma once

// The loader's side of <opyard/plugin/abi_host.h>.

#include <link.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include <opyard/plugin/abi_host.h>

#include "core/plugin/elf_file.h"

namespace opyard::detail {

class SharedLibrary;

/// A library of another runtime, while it is being loaded. That runtime may be in the process too, now or
/// later, with its own mapping of the same file. So the copy shares no name and no symbol with either.
class HostedLibrary {
 public:
  /// Nothing for an opyard plugin, or a library that no host knows. Throws Error.
  static std::optional<HostedLibrary> recognise(const ElfFile& elf, const std::string& path);

  /// Decides what each of its links leads to. A dependency that needs the host too is one of `hosted_paths`,
  /// or else in the library's run path or folder, and `load` loads it. Throws Error.
  void link(std::span<const std::string> hosted_paths,
            absl::FunctionRef<const SharedLibrary&(const std::string& path)> load);

  /// Empty for a dependency that keeps its name.
  std::string replacement_for(const std::string& dependency) const;
  /// The dynamic symbol table as `link` left it, or the start of that.
  std::span<const ElfSymbol> symbols() const noexcept { return symbols_; }

  /// Throws Error if it has come to link the real runtime, through some other library.
  void check_dependencies(const link_map& library) const;

  AbiHost& host() const noexcept { return *host_; }

 private:
  HostedLibrary(const ElfFile& elf, const std::string& path, std::string strings);
  void bind_symbols(std::span<const SharedLibrary* const> dependencies);
  const char* name_of(const ElfSymbol& symbol) const noexcept;

  void* host_library_ = nullptr;
  AbiHost* host_ = nullptr;
  std::string strings_;
  std::vector<ElfSymbol> symbols_;
  LibraryLinks links_;  // Its imports are in the order of `symbols_`.
};

}  // namespace opyard::detail
