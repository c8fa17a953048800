#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <opyard/dispatcher/operator.h>

#include "tools/call_op/request.h"

namespace opyard::tools {

struct Outcome {
  Operator op;                 ///< The overload that was chosen.
  std::vector<Value> results;  ///< One for each return of its schema.
  /// By name, the written arguments that are not returned.
  std::vector<std::pair<std::string, Value>> written;
};

/// Fits a request to an overload and calls it. With a `device`, the tensors are copied there, and it stands
/// in for every Device argument. Throws whatever the look-up or the kernel does.
Outcome invoke(const Request& request, std::optional<Device> device);

}  // namespace opyard::tools
