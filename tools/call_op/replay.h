#pragma once

#include <optional>

#include <opyard/layers/tracer.h>

#include "tools/call_op/invoke.h"

namespace opyard::tools {

/// Runs a graph, which the request's `op` names, on its arguments. Nested lists take the dtype of their
/// input. With a `device`, the inputs are copied there, and the constants and factories follow.
Outcome replay(const Graph& graph, const Request& request, std::optional<Device> device);

}  // namespace opyard::tools
