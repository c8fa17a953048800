#pragma once

// What must hold of a call, beside its agreement with the reference.

#include <optional>

#include "inspect/workbench/comparison.h"
#include "inspect/workbench/variation.h"

namespace opyard::workbench {

/// Whether each tensor has the same sizes, strides, offset and size of storage in both.
bool keeps_geometry(const Args& before, const Args& after);

/// The call has changed only the elements of the arguments that it may write. `placed` are its copies of
/// `made`.
std::optional<Mismatch> check_arguments(Operator op, const Case& made, const Args& placed);

// For a kernel with no reference.

/// It gives in one dtype about what it gives in float64.
std::optional<Mismatch> check_against_wide(const Answer& got, Comparison comparison);
/// No element of an `out` is as it was, which is the only sign that it was passed over.
std::optional<Mismatch> check_outs_are_set(const Case& made, const Args& placed);

}  // namespace opyard::workbench
