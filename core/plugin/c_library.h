#pragma once

// The libraries that C opens, to register outside a plugin's load.

#include <cstdint>

#include <absl/functional/function_ref.h>

#include <opyard/c_api.h>

#include "core/registry/staging.h"

namespace opyard::detail::c_api {

/// Returns false unless `library` is an open one. What `stage` registers then waits for its next commit. What
/// `stage` throws is passed on, and fails that commit too.
bool stage_if_open(opyard_library* library, absl::FunctionRef<void(Staging&, SourceLine)> stage);

// The functions of these names in opyard_host. They throw where those return a status.

void open_library(const char* file, std::int32_t line, opyard_library** library);
void commit_library(opyard_library* library);
void close_library(opyard_library* library);

}  // namespace opyard::detail::c_api
