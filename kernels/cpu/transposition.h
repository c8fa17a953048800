#pragma once

#include <cstddef>
#include <cstdint>

namespace opyard::kernels::cpu {

/// Copies a matrix whose rows lie `from_stride` elements apart to its transpose, whose rows lie `to_stride`
/// apart. The two do not overlap, and an element has 1, 2, 4, 8 or 16 bytes. Rows of only a few elements are
/// fast too, if there are no gaps between them.
void transpose(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
               std::int64_t rows, std::int64_t columns, std::size_t element_bytes);

}  // namespace opyard::kernels::cpu
