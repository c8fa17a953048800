#pragma once

#include <cstdint>

namespace declared::kernels {

inline std::int64_t thrice(std::int64_t n) { return 3 * n; }

}  // namespace declared::kernels
