#include "kernels/cpu/patch.h"

#include <algorithm>
#include <cstring>

#include "kernels/cpu/half_loops.h"
#include "kernels/cpu/strided_loops.h"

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
  } else if constexpr (std::floating_point<From> && detail::ComplexLike<To>) {
    // Part by part, which GCC vectorises.
    auto* const parts = reinterpret_cast<typename To::value_type*>(to);
    for (std::int64_t i = 0; i < count; ++i) {
      parts[2 * i] = from[i];
      parts[2 * i + 1] = 0;
    }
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

// Loops for all 289 pairs of dtypes would triple this file's code. So each dtype that is only for storage has
// loops to and from a few others, and reaches the rest through one of those, which changes no result.

constexpr DtypeSet wide_unsigned = ScalarType::UInt16 | ScalarType::UInt32 | ScalarType::UInt64;
constexpr DtypeSet float8 = ScalarType::Float8E4M3FN | ScalarType::Float8E5M2;

/// The standard dtype through which `from` goes to `to`, where one of them is not standard.
constexpr ScalarType waypoint(ScalarType to, ScalarType from) {
  using enum ScalarType;
  const bool to_doubles = to == Float64 || to == Complex128;
  if (from == UInt16) return Int32;
  if (from == UInt32) return Int64;
  if (from == UInt64) return to_doubles ? Float64 : Float32;  // Through float64, it would be rounded twice.
  if (from == Complex128) return Float64;
  if (from == Complex64 || float8.contains(from)) return Float32;
  if (to == UInt16 || to == UInt32) return Int64;
  if (to == UInt64) return from == Float64 ? Float64 : Float32;
  if (is_complex(to) || float8.contains(to)) return to_doubles ? Float64 : Float32;
  detail::throw_unknown_dtype(dtypes::standard.contains(to) ? from : to);
}

/// Integers wrap, and a copy only moves bits, so these can use the loops of a standard dtype.
constexpr ScalarType integer_of_same_size(ScalarType dtype) {
  using enum ScalarType;
  const std::size_t size = element_size(dtype);
  return size == 1 ? UInt8 : size == 2 ? Int16 : size == 4 ? Int32 : Int64;
}

constexpr bool is_whole(ScalarType dtype) {
  return (dtypes::integral | wide_unsigned | ScalarType::Bool).contains(dtype);
}

constexpr bool has_own_loop(ScalarType to, ScalarType from) {
  if (dtypes::standard.contains(to) && dtypes::standard.contains(from)) return false;
  if (is_complex(from) && (is_complex(to) || to == ScalarType::Bool)) return true;
  return waypoint(to, from) == to || waypoint(to, from) == from;
}

Patch part_of(const Patch& patch, std::int64_t row, std::int64_t column) {
  const std::int64_t offset = row * patch.row_stride + column * patch.column_stride;
  return {static_cast<std::byte*>(patch.data) + offset * static_cast<std::int64_t>(element_size(patch.dtype)),
          patch.dtype, patch.row_stride, patch.column_stride};
}

[[gnu::noinline]] void convert_in_two_steps(const Patch& to, const Patch& from, std::int64_t rows,
                                            std::int64_t columns) {
  const ScalarType via = waypoint(to.dtype, from.dtype);
  const std::int64_t most_columns = std::min(columns, TileBuffer::capacity);
  const std::int64_t most_rows = TileBuffer::capacity / most_columns;
  TileBuffer buffer;
  for (std::int64_t row = 0; row < rows; row += most_rows) {
    for (std::int64_t column = 0; column < columns; column += most_columns) {
      const std::int64_t height = std::min(most_rows, rows - row);
      const std::int64_t width = std::min(most_columns, columns - column);
      convert(part_of(to, row, column), buffer.load(part_of(from, row, column), via, via, height, width),
              height, width);
    }
  }
}

[[gnu::noinline]] void convert_storage_dtypes(Patch to, Patch from, std::int64_t rows, std::int64_t columns) {
  if (rows == 0 || columns == 0) return;
  if (to.dtype == from.dtype && element_size(to.dtype) <= sizeof(std::int64_t)) {
    to.dtype = from.dtype = integer_of_same_size(to.dtype);
  } else if (wide_unsigned.contains(to.dtype) && is_whole(from.dtype)) {
    to.dtype = integer_of_same_size(to.dtype);
  } else if (from.dtype == ScalarType::UInt64 && is_whole(to.dtype)) {
    from.dtype = ScalarType::Int64;
  } else {
    visit_dtype<dtypes::all>(to.dtype, [&]<class To>() {
      visit_dtype<dtypes::all>(from.dtype, [&]<class From>() {
        if constexpr (has_own_loop(dtype_of<To>, dtype_of<From>)) {
          convert_as<To, From>(to, from, rows, columns);
        } else {
          convert_in_two_steps(to, from, rows, columns);
        }
      });
    });
    return;
  }
  convert(to, from, rows, columns);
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
  if (to.dtype == from.dtype &&
      (to.column_stride > 1 || from.column_stride > 1 || from.column_stride == -1) &&
      move_strided(to, from, rows, columns))
    return;
  if (!dtypes::standard.contains(to.dtype) || !dtypes::standard.contains(from.dtype)) {
    convert_storage_dtypes(to, from, rows, columns);
    return;
  }
  visit_dtype(to.dtype, [&]<class To>() {
    visit_dtype(from.dtype, [&]<class From>() { convert_as<To, From>(to, from, rows, columns); });
  });
}

Patch TileBuffer::load(const Patch& from, ScalarType via, ScalarType dtype, std::int64_t rows,
                       std::int64_t columns) {
  if (!holds(dtype) && rows * columns > capacity / 2)
    detail::throw_unsupported_dtype(dtype, dtypes::standard);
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
