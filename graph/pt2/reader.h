#pragma once

// Reads what `torch.export.save` writes. PyTorch's torch/_export/serde/schema.py defines it. What it returns
// is safe to replay, whatever the file held. All of it throws Error.

#include <set>
#include <string>

#include "graph/program.h"
#include "graph/pt2/archive.h"

namespace opyard::detail::tracer::pt2 {

Program read(const Source& source);

/// Also those that stand in for its control flow and its updates of buffers. It reads no weights.
std::set<std::string> operators_in(const Source& source);

}  // namespace opyard::detail::tracer::pt2
