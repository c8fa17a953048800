// The last vector of a row overlaps the one before, in place of a tail.

#include "kernels/cpu/filter_loops.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/filter_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;
using std::uint8_t;

HWY_INLINE void transpose_singly(uint8_t* to, int64_t to_pitch, const uint8_t* from, int64_t from_pitch,
                                 int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < columns; ++i) to[i * to_pitch + row] = from[row * from_pitch + i];
  }
}

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE void transpose_tile(uint8_t* to, int64_t to_pitch, const uint8_t* from, int64_t from_pitch) {
  transpose_singly(to, to_pitch, from, from_pitch, byte_lanes, byte_lanes);
}

HWY_INLINE void blend_byte_lanes(uint8_t* to, const uint8_t* from, int64_t step, const std::int16_t* weights,
                                 int64_t count, int bits) {
  for (int64_t lane = 0; lane < byte_lanes; ++lane) {
    int64_t sum = (1 << bits) / 2;
    for (int64_t k = 0; k < count; ++k) sum += weights[k] * from[k * step + lane];
    to[lane] = static_cast<uint8_t>(std::clamp<int64_t>(sum >> bits, 0, 255));
  }
}

#else

using ByteTag = hn::FixedTag<uint8_t, byte_lanes>;

/// Four perfect shuffles of the rows exchange the four bits that number a row with those of a column.
HWY_INLINE void transpose_tile(uint8_t* to, int64_t to_pitch, const uint8_t* from, int64_t from_pitch) {
  hn::Vec<ByteTag> rows[5][byte_lanes];
#pragma GCC unroll 16
  for (int i = 0; i < byte_lanes; ++i) rows[0][i] = hn::LoadU(ByteTag(), from + i * from_pitch);
#pragma GCC unroll 32
  for (int step = 0; step < 32; ++step) {
    const int round = step / 8;
    const int i = step % 8;
    rows[round + 1][2 * i] = hn::InterleaveLower(ByteTag(), rows[round][i], rows[round][i + 8]);
    rows[round + 1][2 * i + 1] = hn::InterleaveUpper(ByteTag(), rows[round][i], rows[round][i + 8]);
  }
#pragma GCC unroll 16
  for (int i = 0; i < byte_lanes; ++i) hn::StoreU(rows[4][i], ByteTag(), to + i * to_pitch);
}

/// One instruction multiplies the pixels of two rows by their weights, and adds each pair.
HWY_INLINE void blend_byte_lanes(uint8_t* to, const uint8_t* from, int64_t step, const std::int16_t* weights,
                                 int64_t count, int bits) {
  const ByteTag bytes;
  const hn::Repartition<std::int16_t, ByteTag> shorts;
  const hn::Repartition<std::int32_t, ByteTag> words;
  const hn::Rebind<uint8_t, decltype(words)> quarter;
  const auto zero = hn::Zero(bytes);
  using Sums = hn::Vec<decltype(words)>;
  Sums sums[4] = {hn::Zero(words), hn::Zero(words), hn::Zero(words), hn::Zero(words)};
  Sums others[4] = {hn::Zero(words), hn::Zero(words), hn::Zero(words), hn::Zero(words)};
  for (int64_t k = 0; k < count; k += 2) {
    std::int32_t both = 0;
    std::memcpy(&both, weights + k, sizeof both);
    const auto factors = hn::BitCast(shorts, hn::Set(words, both));
    const auto first = hn::LoadU(bytes, from + k * step);
    const auto second = hn::LoadU(bytes, from + std::min(k + 1, count - 1) * step);
    const auto low = hn::InterleaveLower(bytes, first, second);
    const auto high = hn::InterleaveUpper(bytes, first, second);
    const hn::Vec<ByteTag> pairs[] = {
        hn::InterleaveLower(bytes, low, zero), hn::InterleaveUpper(bytes, low, zero),
        hn::InterleaveLower(bytes, high, zero), hn::InterleaveUpper(bytes, high, zero)};
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; ++i)
      sums[i] =
          hn::ReorderWidenMulAccumulate(words, hn::BitCast(shorts, pairs[i]), factors, sums[i], others[i]);
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < 4; ++i) {
    const auto sum = hn::Add(hn::RearrangeToOddPlusEven(sums[i], others[i]), hn::Set(words, (1 << bits) / 2));
    hn::StoreU(hn::DemoteTo(quarter, hn::ShiftRightSame(sum, bits)), quarter, to + 4 * i);
  }
}

#endif

void blend_rows_here(const ByteFilter& given, uint8_t* to, const uint8_t* from, int64_t length, int64_t first,
                     int64_t end) {
  const ByteFilter filter = given;  // A store of bytes could change whatever is behind a reference.
  for (int64_t row = first; row < end; ++row) {
    const FilterReach reach = filter.reaches[row];
    for (int64_t next = 0; next < length; next += byte_lanes) {
      const int64_t i = std::min(next, length - byte_lanes);
      blend_byte_lanes(to + row * length + i, from + reach.first * length + i, length,
                       filter.weights + row * filter.width, reach.count, filter.bits);
    }
  }
}

void transpose_here(uint8_t* to, int64_t to_pitch, const uint8_t* from, int64_t from_pitch, int64_t rows,
                    int64_t columns) {
  if (rows < byte_lanes || columns < byte_lanes) {
    transpose_singly(to, to_pitch, from, from_pitch, rows, columns);
    return;
  }
  for (int64_t down = 0; down < rows; down += byte_lanes) {
    for (int64_t across = 0; across < columns; across += byte_lanes) {
      const int64_t y = std::min(down, rows - byte_lanes);
      const int64_t x = std::min(across, columns - byte_lanes);
      transpose_tile(to + x * to_pitch + y, to_pitch, from + y * from_pitch + x, from_pitch);
    }
  }
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(blend_rows_here);
HWY_EXPORT(transpose_here);

void blend_byte_rows(const ByteFilter& filter, std::uint8_t* to, const std::uint8_t* from,
                     std::int64_t length, std::int64_t first, std::int64_t end) {
  HWY_DYNAMIC_DISPATCH(blend_rows_here)(filter, to, from, length, first, end);
}

void transpose_bytes(std::uint8_t* to, std::int64_t to_pitch, const std::uint8_t* from,
                     std::int64_t from_pitch, std::int64_t rows, std::int64_t columns) {
  HWY_DYNAMIC_DISPATCH(transpose_here)(to, to_pitch, from, from_pitch, rows, columns);
}

}  // namespace opyard::kernels::cpu
#endif
