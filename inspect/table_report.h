#pragma once

#include <span>
#include <string>

#include "inspect/key_index.h"
#include "inspect/report.h"

namespace opyard::inspect {

/// Writes what each runtime key of each operator resolves to, and by which rule. If there are `keys`, it
/// shows only those, where an alias stands for the keys that it covers. Throws LookupError for an unknown
/// key.
void write_table(const Snapshot& snapshot, std::span<const std::string> keys, const ViewOptions& options,
                 const Sink& sink);

/// One operator's table, as PyTorch's `_dispatch_dump_table` gives it: a line for each entry that is not
/// missing.
std::string torch_table(std::span<const TableEntry> entries);

}  // namespace opyard::inspect
