#pragma once

#include "kernels/plans/indexing.h"

namespace opyard::kernels {
namespace cuda {

/// It waits for the stream, since the elements decide the shape.
Tensor nonzero(const Tensor& self);

}  // namespace cuda

/// For the plan of `index` in the CUDA plugin.
constexpr FindPositions find_positions = cuda::nonzero;

}  // namespace opyard::kernels
