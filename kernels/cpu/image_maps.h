#pragma once

#include <algorithm>

#include "kernels/plans/image_maps.h"

namespace opyard::kernels::cpu {

/// Fills `out` with the gradient that `map` describes.
void image_adjoint(const ImageMap& map, const Tensor& grad_output, const Tensor& out);

/// How many planes of this area to take at a time: they share the cost of the loops, and stay in the cache.
inline std::int64_t stack_height(std::int64_t area) { return std::max<std::int64_t>(2048 / area, 1); }

}  // namespace opyard::kernels::cpu
