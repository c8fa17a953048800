#pragma once

#include <opyard/c_api.h>

namespace opyard::detail::c_api {

/// The table that every C plugin is given, and `opyard_get_host` returns.
extern const opyard_host host;

}  // namespace opyard::detail::c_api
