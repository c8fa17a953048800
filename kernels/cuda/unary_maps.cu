#include "kernels/cuda/device/map.h"

namespace opyard::kernels::cuda {
#include "kernels/common/unary_functors.inc"
}  // namespace opyard::kernels::cuda
