#pragma once

#include "kernels/common/sequence_rules.h"

namespace opyard::kernels {
namespace composite {

/// For every back end: the CPU computes the elements, and `copy_` delivers them.
void fill_sequence(const Sequence& sequence);

}  // namespace composite

using AnySequences = Sequences<composite::fill_sequence>;

}  // namespace opyard::kernels
