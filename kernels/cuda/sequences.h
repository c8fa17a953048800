#pragma once

#include "kernels/common/sequence_rules.h"

namespace opyard::kernels {
namespace cuda {

void fill_sequence(const Sequence& sequence);

}  // namespace cuda

using CudaSequences = Sequences<cuda::fill_sequence>;

}  // namespace opyard::kernels
