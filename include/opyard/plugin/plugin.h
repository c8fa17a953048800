#pragma once

#include <string>
#include <vector>

#include <opyard/base/export.h>

namespace opyard {

class Plugin;

/// Loads a plugin, which is trusted code, and commits all of its registrations or none. Throws PluginError.
/// A file that is loaded already gives the same plugin.
///
/// A name with a slash is a path. Any other, say "demo", is sought as `demo`, `libdemo.so` and
/// `libopyard_demo.so` in the folders of OPYARD_PLUGIN_PATH, then in `opyard/` beside libopyard, then beside
/// libopyard itself. The current directory is not searched.
///
/// A name that ends in .cpp, .c or .cu is the path of a source file, which is compiled first, or taken from
/// the user's cache.
OPYARD_API Plugin load_plugin(const std::string& path_or_name);

/// A handle to a plugin, which stays loaded when the handle goes. Its functions are safe while other threads
/// call the plugin's kernels, and inside those kernels.
class OPYARD_API Plugin {
 public:
  /// Absolute.
  const std::string& path() const noexcept;
  /// What dumps and errors call it: its file name, or where another plugin has that, enough of its path to
  /// tell the two apart.
  std::string name() const;
  bool is_loaded() const;

  /// Removes its registrations at once. The library is unmapped when nothing holds it any more.
  void unload() const;

  /// Loads what is at its path now, in place of the old version or after an unload. Callers never see an
  /// operator missing. Throws PluginError, and then the old version goes on serving.
  void reload() const;

  /// What keeps versions that were unloaded or replaced in memory, one reason an entry. Empty once they have
  /// all been unmapped.
  std::vector<std::string> holders() const;

  bool operator==(const Plugin&) const = default;

 private:
  friend Plugin load_plugin(const std::string& path_or_name);
  struct State;
  explicit Plugin(State& state) noexcept : state_(&state) {}

  State* state_;
};

}  // namespace opyard
