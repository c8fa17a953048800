#pragma once

// Work on a library that glibc's dynamic linker has mapped.

#include <link.h>

#include <span>
#include <string>
#include <vector>

#include "core/plugin/copy_edits.h"
#include "core/plugin/elf_file.h"
#include "core/plugin/plugin_file.h"

namespace opyard::detail {

/// Keeps what the library links for good. Such libraries are not written to be unmapped: libgomp's idle
/// threads, for one, would be left without their code.
void pin_dependencies(const link_map& library) noexcept;
/// What it links, directly or not, other than libopyard and what that links.
std::vector<const link_map*> dependencies_of(const link_map& library);

// These two overwrite strings that the dynamic linker owns, and that other threads may be reading. So the
// folder in the name that the library was opened by must be at least as long as the new text.

/// For $ORIGIN in the library's own calls of dlopen. It must still have the name that it was opened by.
void set_origin(link_map& library, const std::string& folder) noexcept;
/// For dladdr, dlopen and whatever else seeks the library's file.
void rename_library(link_map& library, const std::string& name) noexcept;

/// Learns where the dynamic linker keeps the id of a library's file, from one whose file is `opened`.
void locate_file_ids(const link_map& library, const OpenFile& opened) noexcept;
/// dlopen gives this library for any path to that file. Returns whether that is a change.
bool set_file_id(link_map& library, FileId file) noexcept;

/// Throws what they throw.
void run_initialisers(const link_map& library, const Initialisers& initialisers);
/// Whether it has GNU-unique statics, which a later library would use without constructing them again.
bool shares_statics(const link_map& library) noexcept;
/// Static destructors and destructor functions, as dlclose runs them.
void run_finalisers(const link_map& library) noexcept;
/// Keeps dlclose and exit from running them.
void cancel_finalisers(const link_map& library) noexcept;

/// Replaces the pages that come from its file by anonymous ones, as far as the system allows. Even those that
/// have been written to would be lost when the file is truncated.
void detach_from_file(const link_map& library, std::span<const ElfSegment> segments) noexcept;

}  // namespace opyard::detail
