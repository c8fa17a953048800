#pragma once

#include <functional>

#include <nlohmann/json_fwd.hpp>

#include <opyard/value/value.h>

#include "tools/call_op/tensor_word.h"

namespace opyard::tools {

/// An array becomes a List. An object becomes a CPU tensor if it has two of a tensor's members, such as
/// "dtype" and "data", and else a Dict. A string that is a tensor word becomes a tensor if `wants_tensors()`.
/// Throws Error for a tensor that makes no sense.
Value value_from_json(const nlohmann::json& json, TensorWords& words,
                      const std::function<bool()>& wants_tensors);

}  // namespace opyard::tools
