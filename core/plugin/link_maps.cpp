#include "core/plugin/link_maps.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

#include "core/base/code_image.h"

namespace opyard::detail {
namespace {

using Initialiser = void (*)(int, char**, char**);
using Finaliser = void (*)();

/// glibc's private part of a link_map is longer than this.
constexpr std::size_t searched_words = 136;
/// The word at which it has a file's device and inode, or 0 while that is not known. Under the loader's lock.
constinit std::size_t file_id_word = 0;

constinit int argument_count = 0;
constinit char** arguments = nullptr;

/// glibc passes the program's arguments to every initialiser.
[[gnu::constructor]] void keep_arguments(int count, char** values, char** /*environment*/) {
  argument_count = count;
  arguments = values;
}

std::span<ElfDynamic> dynamic_of(const link_map& library) {
  std::size_t count = 0;
  while (library.l_ld[count].d_tag != DT_NULL) ++count;
  return {library.l_ld, count};
}

std::uintptr_t value_of(const link_map& library, std::int64_t tag) {
  const std::span<ElfDynamic> dynamic = dynamic_of(library);
  const auto entry = std::ranges::find(dynamic, tag, &ElfDynamic::d_tag);
  return entry != dynamic.end() ? entry->d_un.d_val : 0;
}

template <class T>
const T* table_of(const link_map& library, std::int64_t tag) {
  // Some architectures leave the dynamic section unrelocated.
  const std::uintptr_t address = value_of(library, tag);
  return reinterpret_cast<const T*>(address + (address < library.l_addr ? library.l_addr : 0));
}

const char* string_at(const link_map& library, std::uintptr_t index) {
  return table_of<char>(library, DT_STRTAB) + index;
}

/// Only the hash table tells how many there are: its last chain ends at the last one.
std::span<const ElfW(Sym)> exported_symbols(const link_map& library) {
  if (value_of(library, DT_GNU_HASH) == 0) return {};
  const auto* const header = table_of<std::uint32_t>(library, DT_GNU_HASH);
  const std::uint32_t first = header[1];
  const std::span buckets(header + 4 + (header[2] * (sizeof(ElfW(Addr)) / sizeof *header)), header[0]);
  const std::uint32_t* const chains = buckets.data() + buckets.size();
  std::uint32_t last = std::ranges::max(buckets);
  if (last < first) return {};
  while ((chains[last - first] & 1U) == 0) ++last;
  return {table_of<ElfW(Sym)>(library, DT_SYMTAB) + first, last - first + 1};
}

/// Those stay as long as libopyard does, and most plugins link no others.
bool is_ours(std::string_view name) {
  const link_map& ours = *shared_object_at(&argument_count).library;
  return std::ranges::any_of(dynamic_of(ours), [&](const ElfDynamic& entry) {
    return (entry.d_tag == DT_NEEDED || entry.d_tag == DT_SONAME) &&
           name == string_at(ours, entry.d_un.d_val);
  });
}

/// Calls `visit` with each library that this one links directly, opened with `flags`.
template <class Visit>
void open_dependencies(const link_map& library, int flags, const Visit& visit) {
  for (const ElfDynamic& entry : dynamic_of(library)) {
    if (entry.d_tag != DT_NEEDED || is_ours(string_at(library, entry.d_un.d_val))) continue;
    void* const handle = dlopen(string_at(library, entry.d_un.d_val), RTLD_LAZY | RTLD_NOLOAD | flags);
    if (handle == nullptr) continue;
    const link_map* dependency = nullptr;
    dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&dependency));
    dlclose(handle);  // `library` keeps it.
    visit(dependency);
  }
}

std::uintptr_t page_below(std::uintptr_t address) { return address - (address % getpagesize()); }
std::uintptr_t page_above(std::uintptr_t address) { return page_below(address + getpagesize() - 1); }

/// It reads the gaps that a sanitizer keeps between variables too, so it is unchecked, and no memcpy.
[[gnu::no_sanitize("address", "thread")]] void replace_pages(std::uintptr_t begin, std::uintptr_t end,
                                                             int protection) {
  if (begin >= end) return;
  const std::size_t size = end - begin;
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (pages == MAP_FAILED) return;
  auto* const to = static_cast<std::uintptr_t*>(pages);
  const auto* const from = reinterpret_cast<const volatile std::uintptr_t*>(begin);
  for (std::size_t i = 0; i < size / sizeof *to; ++i) to[i] = from[i];
  if (mprotect(pages, size, protection) != 0 || mremap(pages, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                                                       reinterpret_cast<void*>(begin)) == MAP_FAILED) {
    munmap(pages, size);
  }
}

}  // namespace

void pin_dependencies(const link_map& library) noexcept {
  open_dependencies(library, RTLD_NODELETE, [](const link_map*) {});
}

std::vector<const link_map*> dependencies_of(const link_map& library) {
  std::vector<const link_map*> found;
  const auto add = [&](const link_map* dependency) {
    if (std::ranges::count(found, dependency) == 0) found.push_back(dependency);
  };
  open_dependencies(library, 0, add);
  for (std::size_t visited = 0; visited < found.size();) open_dependencies(*found[visited++], 0, add);
  return found;
}

void set_origin(link_map& library, const std::string& folder) noexcept {
  // The origin is just before the bounds of the mapping. Where it is not found, only the plugin's own calls
  // of dlopen with $ORIGIN are affected.
  const CodeImage::Range range = shared_object_at(library.l_ld).range;
  const auto* const words = reinterpret_cast<const std::uintptr_t*>(&library);
  for (std::size_t i = sizeof library / sizeof *words; i + 2 < searched_words; ++i) {
    if (words[i + 1] != range.begin || words[i + 2] != range.end) continue;
    auto* const origin = reinterpret_cast<char*>(words[i]);
    const std::string_view opened_by = library.l_name;
    if (words[i] != 0 && words[i] != UINTPTR_MAX && origin == opened_by.substr(0, opened_by.rfind('/')))
      std::memcpy(origin, folder.c_str(), folder.size() + 1);
    break;
  }
}

void rename_library(link_map& library, const std::string& name) noexcept {
  std::memcpy(library.l_name, name.c_str(), name.size() + 1);
}

void locate_file_ids(const link_map& library, const OpenFile& opened) noexcept {
  struct stat status{};
  if (file_id_word != 0 || fstat(opened.descriptor(), &status) != 0) return;
  const auto* const words = reinterpret_cast<const std::uint64_t*>(&library);
  for (std::size_t i = sizeof library / sizeof *words; i + 1 < searched_words && file_id_word == 0; ++i) {
    if (words[i] == status.st_dev && words[i + 1] == status.st_ino) file_id_word = i;
  }
}

bool set_file_id(link_map& library, FileId file) noexcept {
  std::uint64_t* const id = reinterpret_cast<std::uint64_t*>(&library) + file_id_word;
  if (file_id_word == 0 || (id[0] == file.device && id[1] == file.inode)) return false;
  id[0] = file.device;
  id[1] = file.inode;
  return true;
}

void run_initialisers(const link_map& library, const Initialisers& initialisers) {
  if (initialisers.function != 0)
    reinterpret_cast<Initialiser>(library.l_addr + initialisers.function)(argument_count, arguments, environ);
  for (const Initialiser initialiser :
       std::span(reinterpret_cast<const Initialiser*>(library.l_addr + initialisers.array),
                 initialisers.array_bytes / sizeof(Initialiser))) {
    initialiser(argument_count, arguments, environ);
  }
}

bool shares_statics(const link_map& library) noexcept {
  return std::ranges::any_of(exported_symbols(library), [&](const ElfW(Sym) & symbol) {
    const bool is_guard = std::string_view(string_at(library, symbol.st_name)).starts_with("_ZGV");
    return is_guard && ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE;
  });
}

void run_finalisers(const link_map& library) noexcept {
  const auto* const array =
      reinterpret_cast<const Finaliser*>(library.l_addr + value_of(library, DT_FINI_ARRAY));
  for (std::size_t left = value_of(library, DT_FINI_ARRAYSZ) / sizeof(Finaliser); left > 0; --left)
    array[left - 1]();
  if (const std::uintptr_t function = value_of(library, DT_FINI))
    reinterpret_cast<Finaliser>(library.l_addr + function)();
}

void cancel_finalisers(const link_map& library) noexcept {
  const std::span<ElfDynamic> dynamic = dynamic_of(library);
  const auto address = reinterpret_cast<std::uintptr_t>(dynamic.data());
  const std::uintptr_t begin = page_below(address);
  if (mprotect(reinterpret_cast<void*>(begin), address + dynamic.size_bytes() - begin,
               PROT_READ | PROT_WRITE) != 0)
    return;
  const Finaliser nothing = [] {};
  for (ElfDynamic& entry : dynamic) {
    if (entry.d_tag == DT_FINI_ARRAYSZ) entry.d_un.d_val = 0;
    if (entry.d_tag == DT_FINI) entry.d_un.d_ptr = reinterpret_cast<std::uintptr_t>(nothing) - library.l_addr;
  }
}

void detach_from_file(const link_map& library, std::span<const ElfSegment> segments) noexcept {
  for (const ElfSegment& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_R) == 0) continue;
    const std::uintptr_t start = library.l_addr + segment.p_vaddr;
    replace_pages(page_below(start), page_above(start + segment.p_filesz),
                  PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                      ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0));
  }
  for (const ElfSegment& segment : segments) {
    if (segment.p_type != PT_GNU_RELRO) continue;
    const std::uintptr_t start = library.l_addr + segment.p_vaddr;
    mprotect(reinterpret_cast<void*>(page_below(start)),
             page_below(start + segment.p_memsz) - page_below(start), PROT_READ);
  }
}

}  // namespace opyard::detail
