#pragma once

// Registrations from C: those of a plugin's load, and those into an open library.

#include <cstddef>
#include <cstdint>

#include <opyard/c_api.h>

#include "core/registry/staging.h"

namespace opyard::detail::c_api {

/// Checks the version of what `opyard_plugin_init` returned, and runs its `load`. Throws Error.
void stage_plugin(const opyard_plugin* plugin, Staging& staging);

// The functions of these names in opyard_host. They throw where those return a status.

void define(opyard_library* library, const char* schema, std::uint32_t flags);
void define_tagged(opyard_library* library, const char* schema, std::uint32_t flags, const char* const* tags,
                   std::size_t tag_count);
void add_kernel(opyard_library* library, const char* name, const char* key, const opyard_kernel* kernel);
void add_fallback(opyard_library* library, const char* key, const opyard_kernel* kernel);
void add_fallthrough(opyard_library* library, const char* name, const char* key);
void add_backend(opyard_library* library, const char* name, const opyard_backend* backend,
                 std::uint32_t flags);

}  // namespace opyard::detail::c_api
