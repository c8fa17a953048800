#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/fusion.h"
#include "graph/schedule.h"

namespace opyard::detail::tracer {

/// A second way through an exported program's body, which leaves out calls. So it is only for CPU replays in
/// which no call could reach anything but a built-in kernel.
struct OptimizedBody {
  std::vector<std::unique_ptr<const Fusion>> fusions;
  std::vector<std::pair<VariableId, Value>> folded;  ///< To be set before a replay.
  std::vector<Tensor> folded_memory;  ///< Those of them that are no views of the program's own.
  Schedule schedule;

  /// For people, as "fuse %relu = conv2d, batch_norm, relu".
  std::string describe(const Program& program) const;
};

/// Null if there is nothing to gain, or no memory for it. `plain` has every call, and `constants` are the
/// program's, on the CPU. It calls operators, and the result borrows the program.
std::unique_ptr<const OptimizedBody> optimize(const Program& program, const std::vector<MemoryUse>& uses,
                                              const Schedule& plain, TensorList constants);

}  // namespace opyard::detail::tracer
