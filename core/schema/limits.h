#pragma once

#include <cstddef>

namespace opyard::detail {

inline constexpr std::size_t max_schema_bytes = std::size_t{64} * 1024;
inline constexpr std::size_t max_arguments = 1024;  ///< And as many results.
inline constexpr int max_type_depth = 32;           ///< `int` is 0 deep, and `int[]?` is 2.
inline constexpr std::size_t max_fixed_size = 1024;

}  // namespace opyard::detail
