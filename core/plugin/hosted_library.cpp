#include "core/plugin/hosted_library.h"

#include <dlfcn.h>

#include <algorithm>

#include <opyard/detail/fail.h>

#include "core/plugin/link_maps.h"
#include "core/plugin/needed_files.h"
#include "core/plugin/shared_library.h"
#include "core/plugin/sibling_libraries.h"

namespace opyard::detail {
namespace {

/// The host of the runtime NAME is libopyard_NAME_abi.so. It is loaded only for a library that mentions NAME.
constexpr std::string_view hosted_runtime = "torch";

bool is_import(const ElfSymbol& symbol) { return symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0; }

/// The dynamic linker seeks no local symbol, and adds no base to an absolute one.
void bind_to(ElfSymbol& symbol, const void* address) {
  symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE);
  symbol.st_shndx = SHN_ABS;
  symbol.st_value = reinterpret_cast<std::uintptr_t>(address);
}

bool needs_host(const std::string& path) try {
  const OpenFile file(path);
  return HostedLibrary::recognise(ElfFile(file, file.status().st_size), path).has_value();
} catch (const Error&) {
  return false;  // The dynamic linker will say what is wrong with it.
}

}  // namespace

HostedLibrary::HostedLibrary(const ElfFile& elf, const std::string& path, std::string strings)
    : strings_(std::move(strings)), symbols_(elf.relocated_symbols()), links_{path} {
  for (const ElfDynamic& entry : elf.dynamic()) {
    if (entry.d_tag != DT_NEEDED) continue;
    const std::string name = elf.string_at(entry.d_un.d_val);
    const std::optional<std::string> found = find_needed(name, elf, folder_of(path));
    links_.dependencies.push_back({name, found.has_value(), found.value_or("")});
  }
  for (const ElfSymbol& symbol : symbols_) {
    if (is_import(symbol))
      links_.imports.push_back({name_of(symbol), ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
  }
}

std::optional<HostedLibrary> HostedLibrary::recognise(const ElfFile& elf, const std::string& path) {
  std::string strings = elf.strings();
  const auto mentions = [&](std::string_view word) { return strings.find(word) != std::string::npos; };
  if (mentions("opyard_cpp_plugin") || mentions("opyard_plugin_init") || !mentions(hosted_runtime))
    return std::nullopt;

  HostedLibrary library(elf, path, std::move(strings));
  const std::string host_name = fmt::format("libopyard_{}_abi", hosted_runtime);
  library.host_library_ = load_sibling_library(host_name);
  void* const entry =
      library.host_library_ != nullptr ? dlsym(library.host_library_, "opyard_abi_host") : nullptr;
  if (entry == nullptr)
    fail<Error>("it is no opyard plugin, and {}.so, which may host it, is not installed", host_name);
  library.host_ = reinterpret_cast<decltype(&opyard_abi_host)>(entry)();
  if (!library.host_->recognises(library.links_)) return std::nullopt;
  return library;
}

void HostedLibrary::link(std::span<const std::string> hosted_paths,
                         absl::FunctionRef<const SharedLibrary&(const std::string& path)> load) {
  std::vector<const SharedLibrary*> hosted;
  for (LibraryLinks::Dependency& dependency : links_.dependencies) {
    std::string path = std::exchange(dependency.replacement, "");
    if (host_->replaces(dependency.name)) {
      dependency.replacement = shared_object_at(host_).path();
      continue;
    }
    if (path.empty()) {
      const auto loaded = std::ranges::find(hosted_paths, dependency.name, file_name_of);
      path = loaded != hosted_paths.end() ? *loaded : folder_of(links_.path) + '/' + dependency.name;
    }
    if (!needs_host(path)) continue;
    hosted.push_back(&load(path));
    dependency = {dependency.name, true, hosted.back()->name()};
  }
  bind_symbols(hosted);
}

void HostedLibrary::bind_symbols(std::span<const SharedLibrary* const> dependencies) {
  const auto in_dependencies = [&](const ElfSymbol& symbol) -> const void* {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS) return nullptr;
    for (const SharedLibrary* dependency : dependencies) {
      if (const void* address = dependency->symbol(name_of(symbol))) return address;
    }
    return nullptr;
  };

  auto import = links_.imports.begin();
  for (const ElfSymbol& symbol : symbols_) {
    if (!is_import(symbol)) continue;
    if (const void* address = in_dependencies(symbol)) import->address = address;
    ++import;
  }
  host_->link(links_);

  import = links_.imports.begin();
  for (ElfSymbol& symbol : symbols_) {
    if (is_import(symbol)) {
      if (const std::optional<const void*> address = (import++)->address) bind_to(symbol, *address);
    } else if (ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE &&
               dlsym(host_library_, name_of(symbol)) == nullptr) {
      // There is one of these for the whole process. A static of an inline function, say, would hold the
      // other runtime's handles. Those of the standard library, which the host links too, must stay so.
      const void* const address = in_dependencies(symbol);
      symbol.st_info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(symbol.st_info));
      if (address != nullptr) bind_to(symbol, address);
    }
  }
  dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
}

std::string HostedLibrary::replacement_for(const std::string& dependency) const {
  return std::ranges::find(links_.dependencies, dependency, &LibraryLinks::Dependency::name)->replacement;
}

void HostedLibrary::check_dependencies(const link_map& library) const {
  for (const link_map* dependency : dependencies_of(library)) {
    if (!host_->replaces(file_name_of(dependency->l_name))) continue;
    fail<Error>(
        "one of the libraries that it links is bound to {}, and cannot share tensors with it. Load that one "
        "as a plugin first.",
        dependency->l_name);
  }
}

const char* HostedLibrary::name_of(const ElfSymbol& symbol) const noexcept {
  return strings_.c_str() + std::min<std::size_t>(symbol.st_name, strings_.size());
}

}  // namespace opyard::detail
