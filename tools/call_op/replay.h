#pragma once

#include <optional>

#include <opyard/layers/tracer.h>

#include "tools/call_op/invoke.h"

namespace opyard::tools {

/// Runs a graph on `FILE [ARG...] [NAME=ARG...]`. Nested lists take the dtype of their input. Throws Error.
Outcome replay(const Graph& graph, std::span<const std::string> words, std::optional<Device> device);

}  // namespace opyard::tools
