#pragma once

#include "graph/optimizer/passes.h"

namespace opyard::detail::tracer::optimizer {

/// Whether the call returns its first argument, or only checks it and is content, provided that this is a
/// plain CPU tensor of the dtype that the program states.
bool is_no_op(const Dataflow& flow, Position position);

}  // namespace opyard::detail::tracer::optimizer
