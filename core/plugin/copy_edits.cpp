#include "core/plugin/copy_edits.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include <opyard/base/error.h>

#include "core/plugin/elf_file.h"
#include "core/plugin/hosted_library.h"
#include "core/plugin/needed_files.h"

namespace opyard::detail {
namespace {

/// The string table has no room, so new strings go into a new last segment. The table of segments has none
/// either, and moves there too.
class Editor {
 public:
  explicit Editor(const ElfFile& elf) : elf_(elf), segments_(elf.segments()) {
    // Its offset is its address, for those who seek the table of segments at the library's base plus e_phoff.
    std::uint64_t end = elf.size();
    for (const ElfSegment& segment : segments_) {
      if (segment.p_type == PT_LOAD) end = std::max<std::uint64_t>(end, segment.p_vaddr + segment.p_memsz);
    }
    const std::uint64_t page = getpagesize();
    const std::uint64_t start = (end + page - 1) / page * page;
    segments_.push_back({.p_type = PT_LOAD});
    added().p_flags = PF_R;
    added().p_align = page;
    place(added(), start, table_bytes());
  }

  /// Returns its index, as if it were in the string table.
  std::uint64_t add_string(const std::string& text) {
    const std::uint64_t address = added().p_vaddr + table_bytes() + strings_.size();
    strings_.append(text.c_str(), text.size() + 1);
    return address - elf_.value_of(DT_STRTAB);
  }

  /// The symbol versions that it needs name their library a second time.
  void rename_in_versions(const std::string& library, std::uint64_t new_index) const {
    std::uint64_t address = elf_.value_of(DT_VERNEED);
    for (std::uint64_t left = elf_.value_of(DT_VERNEEDNUM); left > 0; --left) {
      ElfW(Verneed) needed{};
      elf_.read(&needed, sizeof needed, elf_.offset_of(address));
      const bool is_renamed = needed.vn_file >= elf_.value_of(DT_STRSZ);
      if (!is_renamed && elf_.string_at(needed.vn_file) == library) {
        needed.vn_file = new_index;
        write(&needed, sizeof needed, elf_.offset_of(address));
      }
      if (needed.vn_next == 0) break;
      address += needed.vn_next;
    }
  }

  void replace_symbols(std::span<const ElfSymbol> symbols) const {
    write(symbols.data(), symbols.size_bytes(), elf_.offset_of(elf_.value_of(DT_SYMTAB)));
  }

  /// `dynamic` is no longer than the original's.
  void finish(std::vector<ElfDynamic> dynamic) {
    dynamic.resize(elf_.dynamic().size());  // With DT_NULL.
    write(dynamic.data(), dynamic.size() * sizeof(ElfDynamic), elf_.dynamic_offset());

    if (strings_.empty() && elf_.has_section_table()) return;
    ElfHeader header = elf_.header();
    if (!elf_.has_section_table()) header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    if (!strings_.empty()) {
      const std::uint64_t start = added().p_vaddr;
      place(added(), start, table_bytes() + strings_.size());
      for (ElfSegment& segment : segments_) {
        if (segment.p_type == PT_PHDR) place(segment, start, table_bytes());
      }
      write(segments_.data(), table_bytes(), start);
      write(strings_.data(), strings_.size(), start + table_bytes());
      header.e_phoff = start;
      header.e_phnum = segments_.size();
    }
    write(&header, sizeof header, 0);
  }

 private:
  static void place(ElfSegment& segment, std::uint64_t start, std::uint64_t size) {
    segment.p_offset = segment.p_vaddr = segment.p_paddr = start;
    segment.p_filesz = segment.p_memsz = size;
  }
  ElfSegment& added() { return segments_.back(); }
  std::size_t table_bytes() const { return segments_.size() * sizeof(ElfSegment); }
  void write(const void* data, std::size_t size, std::uint64_t offset) const {
    if (!elf_.file().write(data, size, offset)) throw Error("there is no room for a copy of it");
  }

  const ElfFile& elf_;
  std::vector<ElfSegment> segments_;
  std::string strings_;
};

bool names_files(const ElfDynamic& entry) {
  return entry.d_tag == DT_NEEDED || entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH ||
         entry.d_tag == DT_FILTER || entry.d_tag == DT_AUXILIARY;
}

}  // namespace

Initialisers edit_copy(const PluginFile& plugin, std::span<const LoadedPlugin> loaded,
                       const HostedLibrary* hosted) {
  const ElfFile& elf = plugin.elf();
  const std::string origin = folder_of(plugin.path());
  // Such a folder cannot be written out, so the copy was made in it.
  const bool keeps_origin = origin.find(':') != std::string::npos;
  Editor editor(elf);
  std::vector<ElfDynamic> dynamic = elf.dynamic();
  for (ElfDynamic& entry : dynamic) {
    if (!names_files(entry)) continue;
    const std::string original = elf.string_at(entry.d_un.d_val);
    std::string text = keeps_origin ? original : with_origin(original, origin);
    if (entry.d_tag == DT_NEEDED && !loaded.empty()) {
      const FileId file = file_at(find_needed(original, elf, origin).value_or("")).value_or(FileId{});
      const auto other = std::ranges::find(loaded, file, &LoadedPlugin::file);
      if (other != loaded.end()) text = other->name;
    }
    if (entry.d_tag == DT_NEEDED && hosted != nullptr) {
      if (std::string path = hosted->replacement_for(original); !path.empty()) text = std::move(path);
    }
    if (text == original) continue;
    entry.d_un.d_val = editor.add_string(text);
    if (entry.d_tag == DT_NEEDED) editor.rename_in_versions(original, entry.d_un.d_val);
  }
  std::erase_if(dynamic, [](const ElfDynamic& entry) {
    return entry.d_tag == DT_INIT || entry.d_tag == DT_INIT_ARRAY || entry.d_tag == DT_INIT_ARRAYSZ;
  });
  if (hosted != nullptr) {
    // No other library may take it for the original, nor may its own references go to that.
    std::erase_if(dynamic, [](const ElfDynamic& entry) { return entry.d_tag == DT_SONAME; });
    if (dynamic.size() < elf.dynamic().size()) dynamic.push_back({.d_tag = DT_SYMBOLIC});
    editor.replace_symbols(hosted->symbols());
  }
  editor.finish(std::move(dynamic));
  return {elf.value_of(DT_INIT), elf.value_of(DT_INIT_ARRAY), elf.value_of(DT_INIT_ARRAYSZ)};
}

}  // namespace opyard::detail
