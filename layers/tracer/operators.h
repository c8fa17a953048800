#pragma once

// What the tracer reads from the schemas and tags of operators, and its own operators, which stand in a graph
// for what the code did with no call.

#include <string_view>

#include <opyard/dispatcher/operator.h>
#include <opyard/schema/schema.h>

#include "layers/tracer/hooks.h"

namespace opyard::detail::tracer {

bool is_built_in(Operator op);
/// Whether it draws random numbers itself. One that only may, as `dropout`, does so through such an operator.
bool draws_numbers(Operator op);
/// Whether a call may touch few of its arguments' elements, as a view or an indexing does.
bool touches_part(Operator op);
/// Whether it sets every element of this argument, and reads none.
bool overwrites(Operator op, const Argument& argument);

/// The operator that gives a tensor's property. That of a size takes the dimension too.
Operator reader_of(Property property);
/// Whether it is one of those, which work on Meta.
bool reads_property(Operator op);

}  // namespace opyard::detail::tracer
