#include "core/plugin/dlopen_failure.h"

#include <dlfcn.h>

#include <vector>

#include <opyard/detail/fail.h>

#include "core/plugin/elf_file.h"
#include "core/registry/modules.h"

namespace opyard::detail {
namespace {

/// A library for another ABI may need symbols that this build lacks, and then cannot be opened and asked. Its
/// Module is not exported either, but is easy to tell in its data: a small version, the mark of the standard
/// library, and null pointers.
std::string abi_fault_in_file(const std::string& path) try {
  const OpenFile file(path);
  const ElfFile elf(file, file.status().st_size);
  for (const ElfSegment& segment : elf.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const std::size_t skipped = -segment.p_vaddr % sizeof(std::uint32_t);
    if (segment.p_filesz < skipped) continue;
    std::vector<std::uint32_t> words((segment.p_filesz - skipped) / sizeof(std::uint32_t));
    elf.read(words.data(), words.size() * sizeof(std::uint32_t), segment.p_offset + skipped);
    for (std::size_t i = 0; i + 4 <= words.size(); ++i) {
      if (words[i] > 0 && words[i] < 1000 && words[i + 1] == Module().library_abi && words[i + 2] == 0 &&
          words[i + 3] == 0)
        return abi_fault({.abi_version = words[i]});
    }
  }
  return "";
} catch (const Error&) {
  return "";  // The dynamic linker's own reason will do.
}

}  // namespace

std::string dlopen_failure(const std::string& name, const std::string& path) {
  const char* message = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
  std::string reason = message != nullptr ? message : "dlopen failed";
  if (std::string fault = abi_fault_in_file(path); !fault.empty()) return fault;
  if (reason.starts_with(name + ": ")) reason.erase(0, name.size() + 2);
  for (std::size_t at = 0; (at = reason.find(name, at)) != std::string::npos; at += path.size())
    reason.replace(at, name.size(), path);

  if (const std::size_t end = reason.find(": undefined symbol"); end != std::string::npos) {
    const std::string dependency = reason.substr(0, end);
    if (const std::string fault = abi_fault_in_file(dependency); !fault.empty())
      return linked_abi_fault(dependency, fault);
  }
  return reason;
}

}  // namespace opyard::detail
