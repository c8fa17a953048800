#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <opyard/registry/lookup.h>

#include "tools/call_op/request.h"

namespace opyard::tools {

struct Outcome {
  Operator op;                 ///< The overload that was chosen.
  std::vector<Value> results;  ///< One for each return of its schema.
  /// By name, the written arguments that are not returned.
  std::vector<std::pair<std::string, Value>> written;
};

/// The conversions to what JSON has no way to write: tensors from lists, and non-finite floats from strings.
std::optional<Value> convert_literal(ValueView value, const Type& type);

/// Fits a request, from which the result borrows, to an overload. With a `device`, the tensors are copied
/// there, and it stands in for every Device argument. Throws LookupError or ArgumentError.
detail::BoundCall bind_request(const Request& request, std::optional<Device> device);

/// Binds a request and makes the call. Throws whatever the look-up or the kernel does.
Outcome invoke(const Request& request, std::optional<Device> device);

}  // namespace opyard::tools
