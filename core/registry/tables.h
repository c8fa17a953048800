#pragma once

// From registrations to the tables that calls read.

#include <memory>
#include <span>

#include "core/dispatcher/table_builder.h"
#include "core/registry/kernel_switch.h"
#include "core/registry/registry.h"

namespace opyard::detail {

std::unique_ptr<const Routing> make_routing(std::span<const KeyRecord* const> keys,
                                            std::span<const KernelRecord* const> fallbacks);

struct BuiltTable {
  TablePointer table{nullptr, nullptr};
  KernelSwitches switches;  ///< They must last as long as the table.
};

/// For an operator that is defined and valid.
BuiltTable build_table(const OperatorEntry& op, const Routing& routing);

}  // namespace opyard::detail
