#pragma once

// The CPU's driver of reductions, for kernels whose terms are not the elements themselves.

#include <cstdint>

#include "kernels/plans/reductions.h"

namespace opyard::kernels::cpu {

/// What an element counts as. A Number is the element, or 0 for NaN. Nonzero is 1 or 0.
enum class Term : std::uint8_t { Element, Magnitude, Square, Number, Nonzero };

/// A Sum of such terms, or the Max of magnitudes, which is 0 if there are none. `self` and the result are
/// floating point. Of squares, the plan takes the root. Of at least one Element, it is any reduction, and a
/// Product may also be complex64.
Tensor reduced_terms(const ReducePlan& plan, Term term, const Tensor& self);

}  // namespace opyard::kernels::cpu
