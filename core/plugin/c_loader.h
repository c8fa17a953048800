#pragma once

// Loading plugins from C.

#include <opyard/c_api.h>

namespace opyard::detail::c_api {

// The functions of these names in opyard_host. They throw where those return a status.

void load_plugin(const char* path_or_name, opyard_plugin_handle** plugin);
void reload_plugin(opyard_plugin_handle* plugin);
void unload_plugin(opyard_plugin_handle* plugin);

}  // namespace opyard::detail::c_api
