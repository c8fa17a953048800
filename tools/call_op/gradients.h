#pragma once

// `--grad`: the gradients of a call, in place of its results.

#include <optional>

#include "tools/call_op/invoke.h"

namespace opyard::tools {

/// The gradient for each of the request's `gradients`. Throws ArgumentError, GradientError, or whatever the
/// call does.
Outcome invoke_for_gradients(const Request& request, std::optional<Device> device);

}  // namespace opyard::tools
