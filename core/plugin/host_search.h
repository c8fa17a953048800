#pragma once

// Telling from its file whether a library is another runtime's, and finding the host for it.

#include <optional>
#include <span>
#include <string>

#include <opyard/plugin/abi_host.h>

#include "core/plugin/elf_file.h"

namespace opyard::detail {

struct Host {
  void* library;  ///< For dlsym. It is never closed.
  AbiHost* abi;
};

/// Throws Error if it is not installed.
Host load_host();

/// `strings` and `symbols` are the file's. The imports are in the order of `symbols`.
LibraryLinks links_of(const ElfFile& elf, const std::string& path, const std::string& strings,
                      std::span<const ElfSymbol> symbols);
inline bool is_import(const ElfSymbol& symbol) { return symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0; }

/// The host that a library needs, for itself or for one that it links. An opyard plugin needs none. Throws
/// Error.
std::optional<Host> find_host(const ElfFile& elf, const std::string& path);
/// False too for a file that is missing or no library, which is the dynamic linker's to report.
bool needs_host(const std::string& path);

}  // namespace opyard::detail
