#include "kernels/cuda/device/map.h"

namespace opyard::kernels::cuda {
#include "kernels/plans/arithmetic_functors.inc"
}  // namespace opyard::kernels::cuda
