#include "kernels/cuda/device/map.h"

namespace opyard::kernels::cuda {
#include "kernels/common/arithmetic_functors.inc"
}  // namespace opyard::kernels::cuda
