#pragma once

#include <opyard/dispatcher/table.h>

namespace opyard::detail {

/// Keeps `keys_overridden_anywhere` right as one table replaces another. Call it under the registry's lock.
void count_overrides(const Table& old, const Table& replacement) noexcept;

}  // namespace opyard::detail
