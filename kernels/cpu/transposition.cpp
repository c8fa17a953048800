// Square blocks are transposed in vectors of 16 bytes, which every CPU has and shuffles at its full rate.

#include "kernels/cpu/transposition.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace opyard::kernels::cpu {
namespace {

template <class Word>
class Transposition {
 public:
  [[gnu::noinline]] static void run(void* to, std::int64_t to_stride, const void* from,
                                    std::int64_t from_stride, std::int64_t rows, std::int64_t columns) {
    const Transposition matrix(to, to_stride, from, from_stride);
    if (rows >= side && columns >= side) {
      matrix.copy_blocks(rows, columns);
    } else if (is_short(columns) && (from_stride == columns || columns == 2)) {
      matrix.copy_elements(matrix.split_rows(rows, columns), rows, 0, columns);
    } else if (is_short(rows) && to_stride == rows) {
      matrix.copy_elements(0, rows, matrix.join_rows(rows, columns), columns);
    } else {
      matrix.copy_elements(0, rows, 0, columns);
    }
  }

 private:
  static constexpr std::int64_t side = 16 / sizeof(Word);
  using Vector [[gnu::vector_size(16)]] = Word;

  Transposition(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride)
      : to_(static_cast<Word*>(to)),
        to_stride_(to_stride),
        from_(static_cast<const Word*>(from)),
        from_stride_(from_stride) {}

  // NOLINTNEXTLINE(misc-redundant-expression): a vector has only two of the widest words.
  static bool is_short(std::int64_t length) { return length > 1 && length < side; }

  template <std::int64_t length>
  [[gnu::always_inline]] static Vector load(const Word* from) {
    if constexpr (length == side) {
      Vector whole;
      std::memcpy(&whole, from, sizeof(whole));
      return whole;
    } else {
      using Halves [[gnu::vector_size(16)]] = std::uint64_t;
      std::uint64_t part = 0;
      std::memcpy(&part, from, length * sizeof(Word));
      return __builtin_bit_cast(Vector, Halves{part, 0});
    }
  }

  template <std::size_t first, std::size_t... i>
  [[gnu::always_inline]] static Vector zip(Vector a, Vector b, std::index_sequence<i...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (first + i / 2 + i % 2 * side)...);
  }

  /// Reads `rows` vectors, or only their first `length` elements, and writes `columns`. Each is at most
  /// `side`.
  template <std::int64_t length = side>
  [[gnu::always_inline]] void copy_block(std::int64_t row, std::int64_t column, std::int64_t rows,
                                         std::int64_t columns) const {
    const Word* const from = from_ + row * from_stride_ + column;
    Word* const to = to_ + column * to_stride_ + row;
    Vector block[side];
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < side; ++i)
      block[i] = load<length>(from + std::min(i, rows - 1) * from_stride_);
#pragma GCC unroll 4
    for (std::int64_t round = 1; round < side; round *= 2) {
      Vector next[side];
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < side / 2; ++i) {
        next[2 * i] = zip<0>(block[i], block[i + side / 2], std::make_index_sequence<side>());
        next[2 * i + 1] = zip<side / 2>(block[i], block[i + side / 2], std::make_index_sequence<side>());
      }
#pragma GCC unroll 16
      for (std::int64_t i = 0; i < side; ++i) block[i] = next[i];
    }
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < side; ++i) {
      if (i >= columns) break;
      std::memcpy(to + i * to_stride_, &block[i], sizeof(Vector));
    }
  }

  /// Bands of rows fill whole cache lines of the target. The last blocks overlap those before them.
  [[gnu::always_inline]] void copy_blocks(std::int64_t rows, std::int64_t columns) const {
    if (side <= 4 && rows >= 4 * side) {
      for (std::int64_t band = 0; band < rows; band += 4 * side) {
        const std::int64_t row = std::min(band, rows - 4 * side);
        for (std::int64_t column = 0; column < columns; column += side) {
#pragma GCC unroll 4
          for (std::int64_t i = 0; i < 4; ++i)
            copy_block(row + i * side, std::min(column, columns - side), side, side);
        }
      }
      return;
    }
    const std::int64_t height = 4 * side;
    for (std::int64_t band = 0; band < rows; band += height) {
      for (std::int64_t column = 0; column < columns; column += side) {
        for (std::int64_t row = band; row < std::min(band + height, rows); row += side)
          copy_block(std::min(row, rows - side), std::min(column, columns - side), side, side);
      }
    }
  }

  /// How many of `count` dense lines of `length` have a whole vector from their start, in whole blocks.
  static std::int64_t in_blocks(std::int64_t count, std::int64_t length) {
    return std::max<std::int64_t>(count - (side - 1) / length, 0) / side * side;
  }

  /// A vector holds a short row and the start of the next. Returns how many rows it copied.
  [[gnu::always_inline]] std::int64_t split_rows(std::int64_t rows, std::int64_t columns) const {
    const std::int64_t end = in_blocks(rows, columns);
    if (columns == 2) {
      for (std::int64_t row = 0; row < end; row += side) copy_block<2>(row, 0, side, 2);
    } else {
      for (std::int64_t row = 0; row < end; row += side) copy_block(row, 0, side, columns);
    }
    return end;
  }

  /// Likewise in the target, where each vector overwrites the excess of the one before.
  [[gnu::always_inline]] std::int64_t join_rows(std::int64_t rows, std::int64_t columns) const {
    const std::int64_t end = in_blocks(columns, rows);
    if (rows == 2) {
      for (std::int64_t column = 0; column < end; column += side) copy_block(0, column, 2, side);
    } else {
      for (std::int64_t column = 0; column < end; column += side) copy_block(0, column, rows, side);
    }
    return end;
  }

  [[gnu::always_inline]] void copy_elements(std::int64_t first_row, std::int64_t rows,
                                            std::int64_t first_column, std::int64_t columns) const {
    for (std::int64_t column = first_column; column < columns; ++column) {
      for (std::int64_t row = first_row; row < rows; ++row)
        std::memcpy(to_ + column * to_stride_ + row, from_ + row * from_stride_ + column, sizeof(Word));
    }
  }

  Word* to_;
  std::int64_t to_stride_;
  const Word* from_;
  std::int64_t from_stride_;
};

}  // namespace

void transpose(void* to, std::int64_t to_stride, const void* from, std::int64_t from_stride,
               std::int64_t rows, std::int64_t columns, std::size_t element_bytes) {
  if (element_bytes < 16) {
    static constexpr std::array by_size = {
        Transposition<std::uint8_t>::run, Transposition<std::uint16_t>::run,
        Transposition<std::uint32_t>::run, Transposition<std::uint64_t>::run};
    by_size[std::countr_zero(element_bytes)](to, to_stride, from, from_stride, rows, columns);
    return;
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      std::memcpy(static_cast<std::byte*>(to) + 16 * (column * to_stride + row),
                  static_cast<const std::byte*>(from) + 16 * (row * from_stride + column), 16);
    }
  }
}

}  // namespace opyard::kernels::cpu
