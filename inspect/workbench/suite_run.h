#pragma once

#include <vector>

#include <opyard/check_op.h>

namespace opyard::workbench {

/// The operator suite on `device`, family by family. Throws LookupError for a family or an operator that does
/// not exist, and Error if the device cannot be used.
std::vector<FamilyCheck> run_suite(const CheckOptions& options, Device device);

}  // namespace opyard::workbench
