#include "kernels/cuda/device/map.h"

namespace opyard::kernels::cuda {
#include "kernels/common/logic_functors.inc"
}  // namespace opyard::kernels::cuda
