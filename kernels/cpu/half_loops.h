#pragma once

#include <cstdint>

#include <opyard/tensor/half.h>

namespace opyard::kernels::cpu {

/// Convert adjacent elements between a half dtype and float, as the classes do, but a vector at a time.
void convert_halves(float* to, const Float16* from, std::int64_t count);
void convert_halves(Float16* to, const float* from, std::int64_t count);
void convert_halves(float* to, const BFloat16* from, std::int64_t count);
void convert_halves(BFloat16* to, const float* from, std::int64_t count);

}  // namespace opyard::kernels::cpu
