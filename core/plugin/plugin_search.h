#pragma once

// Finding a plugin's file.

#include <initializer_list>
#include <optional>
#include <string>

namespace opyard::detail {

/// The absolute path of the folder of libopyard.
std::string own_library_folder();

/// The absolute path for what was given to `load_plugin`. Throws Error for a name that is nowhere.
std::string locate_plugin(const std::string& path_or_name);

/// The absolute path of the first file with one of these names in the folders that plugins are sought in.
std::optional<std::string> find_in_plugin_folders(std::initializer_list<std::string> file_names);

/// The absolute path of libopyard_NAME.so, if there is one. With this prefix alone, so that a vendor's
/// library is not taken for a device's plugin.
std::optional<std::string> locate_device_plugin(const std::string& name);

}  // namespace opyard::detail
