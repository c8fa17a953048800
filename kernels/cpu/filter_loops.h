#pragma once

#include <cstdint>

namespace opyard::kernels::cpu {

/// The consecutive inputs of one position of a resized axis.
struct FilterReach {
  std::int64_t first;
  std::int64_t count;
};

/// Those of every position, and `width` weights for each, in fixed point. Where a count is odd, a 0 follows.
struct ByteFilter {
  const FilterReach* reaches;
  const std::int16_t* weights;
  std::int64_t width;
  int bits;
};

inline constexpr std::int64_t byte_lanes = 16;

/// Blends rows of `length` bytes, which is at least `byte_lanes`, into the rows `first` to `end` of `to`.
void blend_byte_rows(const ByteFilter& filter, std::uint8_t* to, const std::uint8_t* from,
                     std::int64_t length, std::int64_t first, std::int64_t end);

/// `from` has these rows and columns. Each side has its own distance between rows.
void transpose_bytes(std::uint8_t* to, std::int64_t to_pitch, const std::uint8_t* from,
                     std::int64_t from_pitch, std::int64_t rows, std::int64_t columns);

}  // namespace opyard::kernels::cpu
