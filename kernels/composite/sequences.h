#pragma once

#include "kernels/plans/sequences.h"

namespace opyard::kernels {
namespace composite {

/// For every backend: the CPU computes the elements, and `copy_` delivers them.
void fill_sequence(const Sequence& sequence);

}  // namespace composite

using AnySequences = Sequences<composite::fill_sequence>;

}  // namespace opyard::kernels
