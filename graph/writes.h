#pragma once

#include <vector>

#include "graph/program.h"

namespace opyard::detail::tracer {

/// By variable, whether a call may write its memory, also through a view. It goes by schemas and tags.
std::vector<bool> written_variables(const Program& program);

}  // namespace opyard::detail::tracer
