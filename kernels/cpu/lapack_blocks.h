#pragma once

// LAPACK's factorisations of one dense column-major matrix. If `lapack` has threads, one of them factors a
// panel of columns, and then they share the update of the others. Each returns LAPACK's `info`, if that can
// be set.

#include "kernels/cpu/lapack.h"

namespace opyard::kernels::cpu {

/// `getrf`.
std::int32_t factor_lu(Lapack& lapack, std::int64_t rows, std::int64_t columns, std::byte* a,
                       std::int32_t* pivots);
/// `potrf`. With threads, it also writes to the other triangle.
std::int32_t factor_cholesky(Lapack& lapack, bool upper, std::int64_t n, std::byte* a);
/// `geqrf`.
void factor_qr(Lapack& lapack, std::int64_t rows, std::int64_t columns, std::byte* a, std::byte* tau);
/// `orgqr`, of `count` reflectors.
void multiply_reflectors(Lapack& lapack, std::int64_t rows, std::int64_t columns, std::int64_t count,
                         std::byte* a, const std::byte* tau);

}  // namespace opyard::kernels::cpu
