#pragma once

// Plugins that opyard compiles itself. docs/compiling.md has the compilers, the flags and the cache.

#include <string>
#include <string_view>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/plugin/plugin.h>

namespace opyard {

struct InlineOptions {
  /// What dumps and errors call the plugin. A source replaces the one that was loaded under the same name.
  std::string name;
  /// "c++", "c" or "cuda". If it is empty, a name that ends in .c or .cu says which, and else it is C++.
  std::string language;
  /// For the compiler, after opyard's own. Each is one argument.
  std::vector<std::string> flags;
};

/// Compiles the text of a plugin, or takes it from the user's cache, and loads it. Thread-safe. Throws
/// PluginError with the compiler's messages, and then an earlier version goes on serving.
///
/// A source with no name replaces an earlier one with no name if both define one operator, or have the same
/// kernel, as docs/compiling.md sets out. The plugin's path is "<inline>/NAME".
OPYARD_API Plugin load_inline(std::string_view source, const InlineOptions& options = {});

/// The files whose change is a reason to reload what `load_plugin` takes this for: the library, or the source
/// and the headers of your own that it includes. Some may not exist. Throws Error for a name that is nowhere.
OPYARD_API std::vector<std::string> plugin_files(const std::string& path_or_name);

}  // namespace opyard
