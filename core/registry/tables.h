#pragma once

// From registrations to the tables that calls read.

#include <memory>
#include <span>

#include "core/dispatcher/table_builder.h"
#include "core/registry/registry.h"

namespace opyard::detail {

std::unique_ptr<const Routing> make_routing(std::span<const KeyRecord* const> keys,
                                            std::span<const KernelRecord* const> fallbacks);

/// For an operator that is defined and valid.
TablePointer build_table(const OperatorEntry& op, const Routing& routing);

}  // namespace opyard::detail
