#pragma once

#include <nlohmann/json_fwd.hpp>

#include <opyard/value/value.h>

namespace opyard::tools {

/// An array becomes a List. An object becomes a CPU tensor if it has two of "dtype", "shape" and "data",
/// and else a Dict. Throws Error for a tensor that makes no sense.
Value value_from_json(const nlohmann::json& json);

}  // namespace opyard::tools
