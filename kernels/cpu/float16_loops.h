#pragma once

#include <cstdint>

#include <opyard/tensor/half.h>

namespace opyard::kernels::cpu {

/// Convert adjacent elements, with the CPU's own instructions where it has them.
void widen_float16(float* to, const Float16* from, std::int64_t count);
void narrow_to_float16(Float16* to, const float* from, std::int64_t count);

}  // namespace opyard::kernels::cpu
