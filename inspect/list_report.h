#pragma once

#include <string>

#include "inspect/key_index.h"
#include "inspect/report.h"

namespace opyard::inspect {

/// Writes what is registered, per key. As JSON, that is a snapshot.
void write_list(const Snapshot& snapshot, const ViewOptions& options, const Sink& sink);

/// One operator's registrations, as PyTorch's `_dispatch_dump` gives them.
std::string torch_list(const KeyIndex& index, const Snapshot::Operator& op);

}  // namespace opyard::inspect
