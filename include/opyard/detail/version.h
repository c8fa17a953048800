#pragma once

#include <cstdint>

#include <opyard/base/export.h>

namespace opyard::detail {

/// It grows with every change to the registry. What a look-up found after reading it holds for as long as it
/// stays the same, so that a front end can keep the answer.
OPYARD_API std::uint64_t registry_version();

}  // namespace opyard::detail
