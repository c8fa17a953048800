#include "core/plugin/host_search.h"

#include <dlfcn.h>

#include <atomic>

#include <opyard/detail/fail.h>

#include "core/plugin/needed_files.h"
#include "core/plugin/private_copy.h"
#include "core/plugin/sibling_libraries.h"

namespace opyard::detail {
namespace {

/// The host of the runtime NAME is libopyard_NAME_abi.so. It is loaded only for a library that mentions NAME.
constexpr std::string_view hosted_runtime = "torch";

}  // namespace

Host load_host() {
  const std::string name = fmt::format("libopyard_{}_abi", hosted_runtime);
  // It is never closed, so the search, and the loader's lock, are for the first time alone.
  static constinit std::atomic<void*> loaded{nullptr};
  void* library = loaded;
  if (library == nullptr) loaded = library = load_sibling_library(name);
  void* const entry = library != nullptr ? dlsym(library, "opyard_abi_host") : nullptr;
  if (entry == nullptr)
    fail<Error>("it is no opyard plugin, and {}.so, which may host it, is not installed", name);
  return {library, reinterpret_cast<decltype(&opyard_abi_host)>(entry)()};
}

LibraryLinks links_of(const ElfFile& elf, const std::string& path, const std::string& strings,
                      std::span<const ElfSymbol> symbols) {
  LibraryLinks links{path};
  for (std::string& name : elf.needed()) {
    const bool is_found = find_needed(name, elf, folder_of(path)).has_value();
    links.dependencies.push_back({std::move(name), is_found});
  }
  for (const ElfSymbol& symbol : symbols) {
    if (is_import(symbol))
      links.imports.push_back({name_in(strings, symbol), ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
  }
  return links;
}

std::optional<Host> find_host(const ElfFile& elf, const std::string& path) {
  std::optional<Host> found;
  walk_libraries(elf, path, [&](const ElfFile& library, const std::string& its_path) {
    if (found) return false;
    const std::string strings = library.strings();
    const auto mentions = [&](std::string_view word) { return strings.find(word) != std::string::npos; };
    if (mentions("opyard_cpp_plugin") || mentions("opyard_plugin_init")) return false;
    if (!mentions(hosted_runtime)) return true;
    const Host host = load_host();
    if (host.abi->recognises(links_of(library, its_path, strings, library.relocated_symbols()))) found = host;
    return !found;
  });
  return found;
}

bool needs_host(const std::string& path) {
  bool needs = false;
  with_library(path, [&](const ElfFile& elf) { needs = find_host(elf, path).has_value(); });
  return needs;
}

}  // namespace opyard::detail
