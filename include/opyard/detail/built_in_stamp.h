#pragma once

#include <cstdint>
#include <optional>

#include <opyard/base/export.h>

namespace opyard::detail {

/// None while a call of some `aten` operator on dense CPU tensors, with no layer, may do more than run the
/// kernel that the operator came with: it has another one, or a pick, or is traced. Otherwise a number that
/// stays the same until the registry changes. Thread-safe, and cheap but for the first use after a change.
OPYARD_API std::optional<std::uint64_t> built_in_stamp();

}  // namespace opyard::detail
