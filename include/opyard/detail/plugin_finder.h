#pragma once

// How a host with a package manager, such as Python, tells the loader of the plugins that it has installed.

#include <optional>
#include <string>

#include <opyard/base/export.h>

namespace opyard::detail {

/// The path of the plugin with this short name, if there is one. It may throw, and runs on any thread.
using PluginFinder = std::optional<std::string> (*)(const std::string& name);

/// It is asked for a name that is in none of the plugins' folders. Its code must stay loaded.
OPYARD_API void set_plugin_finder(PluginFinder finder) noexcept;

}  // namespace opyard::detail
