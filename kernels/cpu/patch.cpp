#include "kernels/cpu/patch.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/half_loops.h"

namespace opyard::kernels::cpu {
namespace {

template <class To, class From>
void convert_adjacent(To* to, const From* from, std::int64_t count) {
  if constexpr (std::same_as<From, bool> && sizeof(To) == 1) {
    // As `load_element` does, but in a form that is one instruction for a vector.
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(from);
    auto* const bits = reinterpret_cast<std::uint8_t*>(to);
    for (std::int64_t i = 0; i < count; ++i) bits[i] = std::min<std::uint8_t>(bytes[i], 1);
  } else if constexpr (std::same_as<From, bool>) {
    // In two steps, since GCC vectorises each but not both in one loop.
    std::uint8_t bits[512];
    for (std::int64_t start = 0; start < count; start += std::ssize(bits)) {
      const std::int64_t length = std::min(count - start, std::ssize(bits));
      convert_adjacent(bits, from + start, length);
      convert_adjacent(to + start, bits, length);
    }
  } else if constexpr (std::same_as<To, From>) {
    std::memcpy(to, from, count * sizeof(To));
  } else if constexpr (requires { convert_halves(to, from, count); }) {
    convert_halves(to, from, count);
  } else {
    for (std::int64_t i = 0; i < count; ++i) to[i] = element_cast<To>(from[i]);
  }
}

template <class To, class From>
[[gnu::noinline]] void convert_as(const Patch& to, const Patch& from, std::int64_t rows,
                                  std::int64_t columns) {
  const std::int64_t step = from.column_stride;
  const std::int64_t to_step = to.column_stride;
  for (std::int64_t row = 0; row < rows; ++row) {
    To* const target = static_cast<To*>(to.data) + row * to.row_stride;
    const From* const source = static_cast<const From*>(from.data) + row * from.row_stride;
    if (step == 1 && to_step == 1) {
      convert_adjacent(target, source, columns);
    } else if (step == 0 && to_step == 1) {
      std::fill_n(target, columns, element_cast<To>(load_element(source)));
    } else {
      for (std::int64_t i = 0; i < columns; ++i)
        target[i * to_step] = element_cast<To>(load_element(source + i * step));
    }
  }
}

/// Copies a rectangle of 4-byte elements whose rows are adjacent in `from`, four by four. Its sides are
/// multiples of 4.
void transpose_words(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  using Words [[gnu::vector_size(16)]] = std::uint32_t;
  const auto low = [](Words a, Words b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
  const auto high = [](Words a, Words b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
  const std::int64_t across = from.column_stride;
  const std::int64_t down = to.row_stride;
  for (std::int64_t column = 0; column < columns; column += 4) {
    const auto* source = static_cast<const std::uint32_t*>(from.data) + column * across;
    auto* target = static_cast<std::uint32_t*>(to.data) + column;
    for (std::int64_t row = 0; row < rows; row += 4) {
      const auto in = [&](int i) {
        Words words;
        std::memcpy(&words, source + i * across + row, sizeof(words));
        return words;
      };
      const auto out = [&](int i, Words words) {
        std::memcpy(target + (row + i) * down, &words, sizeof(words));
      };
      const Words even_low = low(in(0), in(2));
      const Words even_high = high(in(0), in(2));
      const Words odd_low = low(in(1), in(3));
      const Words odd_high = high(in(1), in(3));
      out(0, low(even_low, odd_low));
      out(1, high(even_low, odd_low));
      out(2, low(even_high, odd_high));
      out(3, high(even_high, odd_high));
    }
  }
}

}  // namespace

void convert(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  if (from.row_stride == 1 && from.column_stride > 1 && to.column_stride == 1 && to.dtype == from.dtype &&
      element_size(to.dtype) == 4 && rows % 4 == 0 && columns % 4 == 0) {
    transpose_words(to, from, rows, columns);
    return;
  }
  if (to.row_stride == columns * to.column_stride && from.row_stride == columns * from.column_stride) {
    columns *= rows;
    rows = 1;
  }
  visit_dtype(to.dtype, [&]<class To>() {
    visit_dtype(from.dtype, [&]<class From>() { convert_as<To, From>(to, from, rows, columns); });
  });
}

Patch TileBuffer::load(const Patch& from, ScalarType via, ScalarType dtype, std::int64_t rows,
                       std::int64_t columns) {
  const Patch loaded = patch(dtype, columns);
  if (via == from.dtype || via == dtype) {
    convert(loaded, from, rows, columns);
  } else {
    TileBuffer step;
    convert(loaded, step.load(from, via, via, rows, columns), rows, columns);
  }
  return loaded;
}

}  // namespace opyard::kernels::cpu
