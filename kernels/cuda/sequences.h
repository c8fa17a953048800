#pragma once

#include "kernels/plans/sequences.h"

namespace opyard::kernels {
namespace cuda {

void fill_sequence(const Sequence& sequence);

}  // namespace cuda

using CudaSequences = Sequences<cuda::fill_sequence>;

}  // namespace opyard::kernels
