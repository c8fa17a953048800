#pragma once

// Timing several kernels on one call.

#include <string>
#include <vector>

#include "inspect/workbench/runner.h"

namespace opyard::workbench {

struct Contender {
  Placed placed;
  std::string label;
  bool is_reference = false;
  bool is_other_operator = false;    ///< It is what the kernels are `against`, and so cannot be chosen.
  const Subject* subject = nullptr;  ///< If it is one.
};

/// The times of those that take the call, whose arguments are those of `op`, on the CPU. They run in turns,
/// so that what else the machine does falls on all alike.
std::vector<CallTiming::Time> time_call(Operator op, const Args& args,
                                        const std::vector<Contender>& contenders, const Child& child);

}  // namespace opyard::workbench
