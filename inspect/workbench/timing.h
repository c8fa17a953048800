#pragma once

#include <vector>

#include "inspect/workbench/trials.h"

namespace opyard::workbench {

/// Times the subjects that passed, beside the other kernels of their operators, over a range of sizes. Each
/// call is checked too, and a subject that fails one becomes faulty, and is left out.
std::vector<CallTiming> time_kernels(const Bench& bench, std::vector<Examination>& examinations);

}  // namespace opyard::workbench
