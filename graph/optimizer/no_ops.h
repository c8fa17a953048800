#pragma once

#include "graph/optimizer/passes.h"

namespace opyard::detail::tracer::optimizer {

/// Whether each of the call's options is absent, or is what a plain CPU tensor of this dtype has.
bool asks_only_for(const Call& call, ScalarType dtype);

/// Whether the call returns its first argument, or only checks it and is content, provided that this is a
/// plain CPU tensor of the dtype that the program states.
bool is_no_op(const Dataflow& flow, Position position);

}  // namespace opyard::detail::tracer::optimizer
