#pragma once

// What is changed in a plugin's private copy before dlopen sees it.

#include <cstdint>
#include <span>
#include <string>

#include "core/plugin/plugin_file.h"

namespace opyard::detail {

/// A library's DT_INIT and DT_INIT_ARRAY, relative to where it is loaded.
struct Initialisers {
  std::uint64_t function = 0;
  std::uint64_t array = 0;
  std::uint64_t array_bytes = 0;
};

/// A plugin in service, which another may link. The dynamic linker cannot tell that it has that file already.
struct LoadedPlugin {
  FileId file;
  std::string name;  ///< For dlopen.
};

class HostedLibrary;

/// Makes the copy link what the original would, or what `hosted` says unless that is null, and hides its
/// initialisers from dlopen. Throws Error.
Initialisers edit_copy(const PluginFile& plugin, std::span<const LoadedPlugin> loaded,
                       const HostedLibrary* hosted);

}  // namespace opyard::detail
