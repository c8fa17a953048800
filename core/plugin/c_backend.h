#pragma once

#include <opyard/c_api.h>
#include <opyard/tensor/backend.h>

#include "core/plugin/c_user_data.h"

namespace opyard::detail::c_api {

/// A Backend that calls these functions, and keeps their plugin mapped.
Ref<Backend> adapt(const opyard_backend& backend, UserData data);

}  // namespace opyard::detail::c_api
