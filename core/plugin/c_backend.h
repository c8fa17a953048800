#pragma once

#include <opyard/c_api.h>
#include <opyard/tensor/backend.h>

namespace opyard::detail::c_api {

/// A Backend that calls these functions, and keeps their plugin mapped. It takes over the user data, even if
/// this throws.
Ref<Backend> adapt(const opyard_backend& backend);

}  // namespace opyard::detail::c_api
