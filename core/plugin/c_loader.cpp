#include "core/plugin/c_loader.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>

#include <opyard/base/error.h>
#include <opyard/base/mutex.h>
#include <opyard/plugin/plugin.h>

#include "core/plugin/c_status.h"

namespace opyard::detail::c_api {
namespace {

/// A handle is the address of one of these. There is one for each path, as in the loader, and none is freed.
struct Handles {
  Mutex mutex;
  std::list<std::optional<Plugin>> plugins;
};

Handles& handles() {
  static auto* const all = new Handles;
  return *all;
}

opyard_plugin_handle* plugin_handle_of(std::optional<Plugin>& plugin) {
  return reinterpret_cast<opyard_plugin_handle*>(&plugin);
}

Plugin plugin_of(opyard_plugin_handle* handle) {
  required(handle, "plugin");
  Handles& all = handles();
  const std::lock_guard lock(all.mutex);
  const auto plugin = std::ranges::find(all.plugins, handle, plugin_handle_of);
  if (plugin == all.plugins.end()) throw ArgumentError("C API: 'plugin' is not from load_plugin");
  return **plugin;
}

}  // namespace

void load_plugin(const char* path_or_name, opyard_plugin_handle** plugin) {
  required(plugin, "plugin");
  Handles& all = handles();
  // Allocated first, so that nothing can fail once the plugin is loaded.
  std::list<std::optional<Plugin>> loaded(1);
  loaded.front() = opyard::load_plugin(required(path_or_name, "path_or_name"));
  const std::lock_guard lock(all.mutex);
  const auto known = std::ranges::find(all.plugins, loaded.front());
  *plugin = plugin_handle_of(known != all.plugins.end() ? *known : loaded.front());
  if (known == all.plugins.end()) all.plugins.splice(known, loaded);
}

void reload_plugin(opyard_plugin_handle* plugin) { plugin_of(plugin).reload(); }

void unload_plugin(opyard_plugin_handle* plugin) { plugin_of(plugin).unload(); }

}  // namespace opyard::detail::c_api
