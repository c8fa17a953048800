#pragma once

// The plain values of a .pt2. Its enumerators have codes of their own, which are not c10's.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <opyard/value/value.h>

#include "layers/tracer/geometry.h"
#include "support/json_view.h"

namespace opyard::detail::tracer::pt2 {

ScalarType read_dtype(JsonView code);
/// As "cuda:0". Making a Device of it would load that backend.
std::string read_device_name(JsonView device);

/// The member of an argument, such as `"as_ints": [1, 2]`. None unless it is of a kind that names no variable
/// and no device.
std::optional<Value> read_literal(JsonView member);

/// The text of a size or a number that is symbolic.
std::optional<std::string_view> formula_of(JsonView size);
/// What a size was in the example. 0 if that is not known.
std::int64_t example_of(JsonView size);
/// That of the example. Throws Error unless a tensor can have it.
Geometry read_geometry(JsonView tensor_meta);

}  // namespace opyard::detail::tracer::pt2
