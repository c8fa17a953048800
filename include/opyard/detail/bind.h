#pragma once

// Matching positional and keyword arguments to a schema, as Python would.

#include <span>
#include <string>
#include <vector>

#include <opyard/schema/schema.h>
#include <opyard/value/arguments.h>

namespace opyard::detail {

struct Binding {
  std::string fault;              ///< Why they do not match. Empty when they do.
  unsigned cost = 0;              ///< How much conversion it took. The cheapest overload wins.
  std::vector<ValueView> values;  ///< One for each of the schema's arguments, then any variadic ones.
  std::vector<Value> converted;   ///< Owns those of `values` that the caller does not.
};

OPYARD_API Binding bind(const Schema& schema, std::span<const ValueView> positional,
                        std::span<const Keyword> keywords, Conversion extra);

/// Empties `results` into a tuple. Unless `as_tuple`, no result gives None and one result itself.
Value as_one_value(std::span<Value> results, bool as_tuple);

/// The default of an argument that has one. Throws if it names a device or an enumerator that does not exist.
Value default_value(const Argument& argument);

}  // namespace opyard::detail
