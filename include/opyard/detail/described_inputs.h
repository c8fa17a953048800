#pragma once

#include <string>
#include <string_view>

#include <opyard/base/export.h>

namespace opyard::detail {

/// The `inputs` of the newest definition of this overload that has any, or nothing. Thread-safe.
OPYARD_API std::string described_inputs(std::string_view name);

}  // namespace opyard::detail
