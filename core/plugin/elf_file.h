#pragma once

// Reading a shared library's file. It is never mapped for that: a mapping faults if the file shrinks.

#include <link.h>

#include <cstdint>
#include <string>
#include <vector>

#include "core/plugin/open_file.h"

namespace opyard::detail {

using ElfHeader = ElfW(Ehdr);
using ElfSegment = ElfW(Phdr);
using ElfDynamic = ElfW(Dyn);
using ElfSymbol = ElfW(Sym);

/// The headers of a shared library. Its functions throw Error if the file is not a whole one.
class ElfFile {
 public:
  /// Of the first `size` bytes of `file`, which must outlive this.
  ElfFile(const OpenFile& file, std::uint64_t size);

  const OpenFile& file() const noexcept { return file_; }
  std::uint64_t size() const noexcept { return size_; }
  const ElfHeader& header() const noexcept { return header_; }
  const std::vector<ElfSegment>& segments() const noexcept { return segments_; }
  /// Without the DT_NULL that ends it.
  const std::vector<ElfDynamic>& dynamic() const noexcept { return dynamic_; }
  std::uint64_t dynamic_offset() const noexcept { return dynamic_offset_; }

  /// The value of the first dynamic entry with this tag, or 0.
  std::uint64_t value_of(std::int64_t tag) const noexcept;
  /// From the dynamic string table.
  std::string string_at(std::uint64_t index) const;
  /// All of that table.
  std::string strings() const;
  /// Its DT_NEEDED entries.
  std::vector<std::string> needed() const;
  /// The dynamic symbols, up to the last that a relocation names.
  std::vector<ElfSymbol> relocated_symbols() const;
  /// Where in the file the bytes for this address are.
  std::uint64_t offset_of(std::uint64_t address) const;
  /// How much of the file the dynamic linker reads. The rest is for debuggers.
  std::uint64_t loaded_size() const noexcept;
  bool has_section_table() const noexcept;

  void read(void* data, std::size_t size, std::uint64_t offset) const;

 private:
  /// `bytes` from the address in the dynamic entry with this tag.
  template <class Table>
  Table table(std::int64_t tag, std::uint64_t bytes) const;
  void check_range(std::uint64_t size, std::uint64_t offset) const;

  const OpenFile& file_;
  std::uint64_t size_;
  ElfHeader header_{};
  std::vector<ElfSegment> segments_;
  std::vector<ElfDynamic> dynamic_;
  std::uint64_t dynamic_offset_ = 0;
};

/// `strings` is the file's.
inline const char* name_in(const std::string& strings, const ElfSymbol& symbol) noexcept {
  return symbol.st_name < strings.size() ? strings.c_str() + symbol.st_name : "";
}

[[noreturn]] void throw_cut_short();

}  // namespace opyard::detail
