#pragma once

#include <vector>

#include "graph/program.h"

namespace opyard::detail::tracer {

/// What may happen to a variable's memory, through it or through another view of that.
struct MemoryUse {
  VariableId family = 0;  ///< The same for all that may share it.
  bool is_written = false;
  bool is_addressed = false;  ///< By `as_strided` or the like.
  bool is_view = false;       ///< The variable itself may have the memory of an earlier one.
};

/// Whether the call of an operator may write to its argument of this position.
bool writes_argument(const Call& call, std::size_t position);

bool has_alias_mark(const Type& type);

/// By variable. It goes by schemas and tags. Empty for a trace, whose recorder saw what happened. Throws
/// Error if the program counts on a conjugate to be a view, which in opyard it is not.
std::vector<MemoryUse> memory_uses(const Program& program);

}  // namespace opyard::detail::tracer
