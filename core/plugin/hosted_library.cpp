#include "core/plugin/hosted_library.h"

#include <dlfcn.h>

#include <algorithm>
#include <set>

#include <opyard/detail/fail.h>

#include "core/plugin/link_maps.h"
#include "core/plugin/needed_files.h"
#include "core/plugin/shared_library.h"

namespace opyard::detail {
namespace {

/// The dynamic linker seeks no local symbol, and adds no base to an absolute one.
void bind_to(ElfSymbol& symbol, const void* address) {
  symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
  symbol.st_shndx = SHN_ABS;
  symbol.st_value = reinterpret_cast<std::uintptr_t>(address);
}

/// Under the loader's lock.
std::set<const link_map*>& hosted_copies() {
  static auto* const all = new std::set<const link_map*>;
  return *all;
}

}  // namespace

HostedLibrary::HostedLibrary(const ElfFile& elf, const std::string& path, Host host)
    : elf_(elf),
      host_(host),
      strings_(elf.strings()),
      symbols_(elf.relocated_symbols()),
      links_(links_of(elf, path, strings_, symbols_)) {}

void HostedLibrary::link(std::span<const std::string> hosted_paths, Load load, Dlopen own_dlopen) {
  const std::string folder = folder_of(links_.path);
  for (LibraryLinks::Dependency& dependency : links_.dependencies) {
    if (host_.abi->replaces(dependency.name)) {
      dependency.replacement = shared_object_at(host_.abi).path();
      continue;
    }
    const auto loaded = std::ranges::find(hosted_paths, dependency.name, file_name_of);
    const std::string path =
        find_needed(dependency.name, elf_, folder)
            .value_or(loaded != hosted_paths.end() ? *loaded : folder + '/' + dependency.name);
    if (needs_host(path)) {
      hosted_dependencies_.push_back(&load(path));
      dependency = {dependency.name, true, hosted_dependencies_.back()->name()};
      continue;
    }
    with_library(path, [&](const ElfFile& plain) {
      walk_libraries(plain, path, [&](const ElfFile& library, const std::string& /*path*/) {
        plain_names_ += library.strings();
        return true;
      });
    });
  }
  bind_imports(own_dlopen);
  confine_statics();
}

const void* HostedLibrary::in_hosted_dependency(const ElfSymbol& symbol) const {
  if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS) return nullptr;
  for (const SharedLibrary* dependency : hosted_dependencies_) {
    if (const void* address = dependency->symbol(name_in(strings_, symbol))) return address;
  }
  return nullptr;
}

bool HostedLibrary::is_in_plain_dependency(std::string name) const {
  name += '\0';
  return plain_names_.find(name) != std::string::npos;
}

void HostedLibrary::bind_imports(Dlopen own_dlopen) {
  std::vector<ElfSymbol*> imported;
  for (ElfSymbol& symbol : symbols_) {
    if (!is_import(symbol)) continue;
    LibraryLinks::Import& import = links_.imports[imported.size()];
    imported.push_back(&symbol);
    if (const void* address = in_hosted_dependency(symbol)) import.address = address;
    if (import.name == "dlopen") import.address = reinterpret_cast<const void*>(own_dlopen);
  }
  host_.abi->link(links_, [this](const std::string& name) { return is_in_plain_dependency(name); });
  for (std::size_t i = 0; i < imported.size(); ++i) {
    if (const std::optional<const void*> address = links_.imports[i].address) bind_to(*imported[i], *address);
  }
}

// There is one of each GNU-unique symbol for the whole process, and a static of an inline function may hold
// the other runtime's handles. One that a plain library has too, the standard library included, holds none
// and must stay shared.
void HostedLibrary::confine_statics() {
  for (ElfSymbol& symbol : symbols_) {
    if (ELF64_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE) continue;
    const char* const name = name_in(strings_, symbol);
    if (is_in_plain_dependency(name) || dlsym(host_.library, name) != nullptr) continue;
    const void* const address = in_hosted_dependency(symbol);
    symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
    if (address != nullptr) bind_to(symbol, address);
  }
  dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
}

std::string HostedLibrary::replacement_for(const std::string& dependency) const {
  return std::ranges::find(links_.dependencies, dependency, &LibraryLinks::Dependency::name)->replacement;
}

void HostedLibrary::check_dependencies(const link_map& library) const {
  const link_map* const host = shared_object_at(host_.abi).library;
  std::vector<const link_map*> known = dependencies_of(*host);
  known.push_back(host);
  for (const link_map* dependency : dependencies_of(library)) {
    if (hosted_copies().contains(dependency) || std::ranges::count(known, dependency) > 0 ||
        !needs_host(dependency->l_name))
      continue;
    fail<Error>("it links {}, which must be hosted with it. Add that library's folder to LD_LIBRARY_PATH.",
                dependency->l_name);
  }
  hosted_copies().insert(&library);
}

void* open_for_hosted_caller(const char* name, int flags, const void* caller,
                             absl::FunctionRef<std::string(const std::string& path)> host) {
  if (name == nullptr) return dlopen(name, flags);
  // dlopen would search the run path of this library, and not the caller's.
  const std::string own_path = shared_object_at(caller).path();
  std::string path = name;
  with_library(own_path, [&](const ElfFile& elf) {
    path = find_needed(name, elf, folder_of(own_path)).value_or(name);
  });
  try {
    const Host runtime = load_host();
    if (runtime.abi->replaces(file_name_of(path)))
      return dlopen(shared_object_at(runtime.abi).path(), RTLD_NOW);
    if (path.find('/') == std::string::npos || !needs_host(path)) return dlopen(path.c_str(), flags);
    return dlopen(host(path).c_str(), RTLD_NOW | RTLD_NOLOAD);
  } catch (const Error& error) {
    return dlopen(fmt::format("/dev/null/ ({})", error.what()).c_str(),
                  flags);  // It fails, and dlerror has the cause.
  }
}

}  // namespace opyard::detail
