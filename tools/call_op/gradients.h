#pragma once

// `--grad`: the gradients of a call, in place of its results.

#include <optional>
#include <span>
#include <string>

#include "tools/call_op/invoke.h"

namespace opyard::tools {

/// The gradient for each of the named arguments. `weights` are ARGs, one for each floating-point result, and
/// with none they are ones. Throws ArgumentError, GradientError, or whatever the call does.
Outcome invoke_for_gradients(const Request& request, std::optional<Device> device,
                             std::span<const std::string> names, std::span<const std::string> weights);

}  // namespace opyard::tools
