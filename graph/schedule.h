#pragma once

#include <cstddef>
#include <vector>

#include "graph/memory_uses.h"
#include "graph/program.h"

namespace opyard::detail::tracer {

/// What a replay needs to know of one call beyond the call itself.
struct Step {
  std::vector<VariableId> last_uses;
  bool only_reads = false;  ///< Its only effect is a value that leaves the graph.
  bool polls = false;       ///< For an interruption, before its call.
  /// For an exported `view` that may be a copy. A kernel need not give the strides that PyTorch's did, and
  /// only those made the view possible.
  std::optional<Operator> reshape;
  std::vector<std::vector<Step>> blocks;  ///< The steps of each of its blocks.
};

struct Schedule {
  Schedule(const Program& program, const std::vector<MemoryUse>& uses);

  std::vector<Step> steps;  ///< Of the body.
  // Of any one call, or the outputs of any block. Lists count with their elements.
  std::size_t most_operands = 0;
  std::size_t most_results = 0;
};

}  // namespace opyard::detail::tracer
