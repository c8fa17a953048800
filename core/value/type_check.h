#pragma once

// Whether values and C++ types are of a schema type.

#include <cstdint>
#include <string>

#include <opyard/schema/schema.h>
#include <opyard/value/value.h>

namespace opyard::detail {

/// Exactly, with no conversion.
bool fits(ValueView value, const Type& type);

/// One bit for each tag that fits `type` whatever it holds. Any other value needs `fits`.
std::uint32_t plain_tags(const Type& type);

/// Whether a C++ type carries this schema type. Fixed sizes and alias marks do not count.
bool carries(const TypeSpec& spec, const Type& type);

/// As a schema would have it: "int[]?".
std::string spelling(const TypeSpec& spec);

/// For messages: "float 2.5", "Tensor(float32[2], cpu)".
std::string describe(ValueView value);

}  // namespace opyard::detail
