#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <opyard/registry/lookup.h>
#include <opyard/schema/schema.h>

#include "tools/call_op/request.h"

namespace opyard::tools {

struct Outcome {
  std::string name;                   ///< Of the overload that was chosen, or of the graph.
  std::span<const Argument> returns;  ///< Those that its schema declares.
  std::vector<Value> results;
  /// By name, the written arguments that are not returned.
  std::vector<std::pair<std::string, Value>> written;
  /// For each of `returns`, its name, or else that of the argument that it writes, or else "".
  std::vector<std::string> result_names;
};

/// The conversions to what JSON has no way to write: tensors from lists, and non-finite floats from strings.
std::optional<Value> convert_literal(ValueView value, const Type& type);

inline bool is_meta(std::optional<Device> device) { return device && device->type() == DeviceType::Meta; }

/// A copy with its tensors on `device`, and with that for each Device in it. Strides and offsets are kept.
Value moved_to(ValueView value, Device device);

/// They borrow from the request.
std::vector<Keyword> keywords_of(const Request& request);

/// Fits a request, from which the result borrows, to an overload. With a `device`, the tensors are copied
/// there, and it stands in for every Device argument. Throws LookupError or ArgumentError.
detail::BoundCall bind_request(const Request& request, std::optional<Device> device);

/// Binds a request and makes the call, with the kernel that it asks for. Throws whatever the look-up or the
/// kernel does.
Outcome invoke(const Request& request, std::optional<Device> device);

}  // namespace opyard::tools
