#include "core/plugin/elf_file.h"

#include <algorithm>
#include <cstring>

#include <opyard/base/error.h>

namespace opyard::detail {

ElfFile::ElfFile(const OpenFile& file, std::uint64_t size) : file_(file), size_(size) {
  if (!file.read(&header_, sizeof header_, 0) || std::memcmp(header_.e_ident, ELFMAG, SELFMAG) != 0 ||
      header_.e_type != ET_DYN) {
    throw Error("it is not a shared library");
  }
  if (header_.e_phentsize != sizeof(ElfSegment)) throw Error("it is a library for another kind of machine");

  segments_.resize(header_.e_phnum);
  read(segments_.data(), segments_.size() * sizeof(ElfSegment), header_.e_phoff);
  for (const ElfSegment& segment : segments_) {
    if (segment.p_type != PT_LOAD && segment.p_type != PT_DYNAMIC) continue;
    check_range(segment.p_filesz, segment.p_offset);
    if (segment.p_type != PT_DYNAMIC) continue;
    dynamic_offset_ = segment.p_offset;
    dynamic_.resize(segment.p_filesz / sizeof(ElfDynamic));
    read(dynamic_.data(), dynamic_.size() * sizeof(ElfDynamic), dynamic_offset_);
  }
  const auto end = std::ranges::find(dynamic_, DT_NULL, &ElfDynamic::d_tag);
  if (end == dynamic_.end()) throw Error("it is not a shared library");
  dynamic_.erase(end, dynamic_.end());

  // A writer that sets the size first leaves zeros where it has yet to write. The section table comes last.
  if (value_of(DT_STRTAB) == 0 || value_of(DT_SYMTAB) == 0) throw_cut_short();
  if (has_section_table()) {
    ElfW(Shdr) last{};
    read(&last, sizeof last, header_.e_shoff + ((header_.e_shnum - 1) * sizeof last));
    if (last.sh_type == SHT_NULL) throw_cut_short();
  }
}

std::uint64_t ElfFile::value_of(std::int64_t tag) const noexcept {
  const auto entry = std::ranges::find(dynamic_, tag, &ElfDynamic::d_tag);
  return entry != dynamic_.end() ? entry->d_un.d_val : 0;
}

std::string ElfFile::string_at(std::uint64_t index) const {
  std::string text;
  char piece[128];
  for (std::uint64_t offset = offset_of(value_of(DT_STRTAB) + index); offset < size_;
       offset += sizeof piece) {
    const std::size_t size = std::min<std::uint64_t>(sizeof piece, size_ - offset);
    read(piece, size, offset);
    const std::size_t length = strnlen(piece, size);
    text.append(piece, length);
    if (length < size) return text;
  }
  throw_cut_short();
}

template <class Table>
Table ElfFile::table(std::int64_t tag, std::uint64_t bytes) const {
  if (bytes == 0) return {};
  const std::uint64_t offset = offset_of(value_of(tag));
  check_range(bytes, offset);
  Table entries;
  entries.resize(bytes / sizeof(typename Table::value_type));
  read(entries.data(), entries.size() * sizeof(typename Table::value_type), offset);
  return entries;
}

std::string ElfFile::strings() const { return table<std::string>(DT_STRTAB, value_of(DT_STRSZ)); }

std::vector<std::string> ElfFile::needed() const {
  std::vector<std::string> names;
  for (const ElfDynamic& entry : dynamic_) {
    if (entry.d_tag == DT_NEEDED) names.push_back(string_at(entry.d_un.d_val));
  }
  return names;
}

std::vector<ElfSymbol> ElfFile::relocated_symbols() const {
  std::uint64_t last = 0;
  for (const auto& [tag, size_tag] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const auto& relocation : table<std::vector<ElfW(Rela)>>(tag, value_of(size_tag)))
      last = std::max<std::uint64_t>(last, ELF64_R_SYM(relocation.r_info));
  }
  return table<std::vector<ElfSymbol>>(DT_SYMTAB, (last + 1) * sizeof(ElfSymbol));
}

std::uint64_t ElfFile::offset_of(std::uint64_t address) const {
  for (const ElfSegment& segment : segments_) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
      return segment.p_offset + (address - segment.p_vaddr);
  }
  throw_cut_short();
}

std::uint64_t ElfFile::loaded_size() const noexcept {
  std::uint64_t end = header_.e_phoff + (segments_.size() * sizeof(ElfSegment));
  for (const ElfSegment& segment : segments_) {
    if (segment.p_type == PT_LOAD) end = std::max<std::uint64_t>(end, segment.p_offset + segment.p_filesz);
  }
  return end;
}

bool ElfFile::has_section_table() const noexcept {
  return header_.e_shnum > 1 && header_.e_shoff < size_ &&
         header_.e_shnum * sizeof(ElfW(Shdr)) <= size_ - header_.e_shoff;
}

void ElfFile::read(void* data, std::size_t size, std::uint64_t offset) const {
  check_range(size, offset);
  if (!file_.read(data, size, offset)) throw_cut_short();
}

void ElfFile::check_range(std::uint64_t size, std::uint64_t offset) const {
  if (size > size_ || offset > size_ - size) throw_cut_short();
}

void throw_cut_short() { throw Error("the file is cut short. Is it still being written?"); }

}  // namespace opyard::detail
