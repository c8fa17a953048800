#pragma once

#include "inspect/report.h"

namespace opyard::inspect {

/// Writes the runtime keys and the aliases, with how many kernels are registered at each.
void write_keys(const Snapshot& snapshot, const ViewOptions& options, const Sink& sink);

}  // namespace opyard::inspect
