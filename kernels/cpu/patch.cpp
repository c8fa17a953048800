#include "kernels/cpu/patch.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/cast_loops.h"
#include "kernels/cpu/strided_loops.h"

namespace opyard::kernels::cpu {
namespace {

Patch part_of(const Patch& patch, std::int64_t row, std::int64_t column) {
  const std::int64_t offset = row * patch.row_stride + column * patch.column_stride;
  return {static_cast<std::byte*>(patch.data) + offset * static_cast<std::int64_t>(element_size(patch.dtype)),
          patch.dtype, patch.row_stride, patch.column_stride};
}

/// Goes through a buffer of the dtype `via`, a piece at a time.
[[gnu::noinline]] void convert_via(ScalarType via, const Patch& to, const Patch& from, std::int64_t rows,
                                   std::int64_t columns) {
  alignas(max_vector_bytes) std::byte buffer[4096];
  const auto capacity = static_cast<std::int64_t>(sizeof buffer / element_size(via));
  const std::int64_t most_columns = std::min(columns, capacity);
  const std::int64_t most_rows = capacity / most_columns;
  for (std::int64_t row = 0; row < rows; row += most_rows) {
    for (std::int64_t column = 0; column < columns; column += most_columns) {
      const std::int64_t height = std::min(most_rows, rows - row);
      const std::int64_t width = std::min(most_columns, columns - column);
      convert({buffer, via, width}, part_of(from, row, column), height, width);
      convert(part_of(to, row, column), {buffer, via, width}, height, width);
    }
  }
}

/// For a source that has one element in each row, which is converted once.
[[gnu::noinline]] void convert_column(const Patch& to, const Patch& from, std::int64_t rows,
                                      std::int64_t columns) {
  constexpr std::int64_t most_rows = 256;
  alignas(max_vector_bytes) std::byte buffer[most_rows * sizeof(Complex<double>)];
  for (std::int64_t row = 0; row < rows; row += most_rows) {
    const std::int64_t height = std::min(most_rows, rows - row);
    convert({buffer, to.dtype, 1}, part_of(from, row, 0), height, 1);
    move_strided(part_of(to, row, 0), {buffer, to.dtype, 1, 0}, height, columns);
  }
}

// Loops for all 289 pairs of dtypes would triple this file's code. So each dtype that is only for storage has
// loops to and from a few others, and reaches the rest through one of those, which changes no result.

constexpr DtypeSet wide_unsigned = ScalarType::UInt16 | ScalarType::UInt32 | ScalarType::UInt64;
constexpr DtypeSet float8 = ScalarType::Float8E4M3FN | ScalarType::Float8E5M2;

/// The standard dtype through which `from` goes to `to`, where one of them is only for storage.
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
  if (float8.contains(to)) return Float32;
  detail::throw_unknown_dtype(dtypes::standard.contains(to) ? from : to);
}

/// Integers wrap, so these can use the loops of a standard dtype.
constexpr ScalarType integer_of_same_size(ScalarType dtype) {
  using enum ScalarType;
  const std::size_t size = element_size(dtype);
  return size == 1 ? UInt8 : size == 2 ? Int16 : size == 4 ? Int32 : Int64;
}

constexpr bool is_whole(ScalarType dtype) {
  return (dtypes::integral | wide_unsigned | ScalarType::Bool).contains(dtype);
}

constexpr bool has_own_loop(ScalarType to, ScalarType from) {
  if (to == from || (cast_dtypes.contains(to) && cast_dtypes.contains(from))) return false;
  return waypoint(to, from) == to || waypoint(to, from) == from;
}

/// Null if there is none.
[[gnu::noinline]] CastLoop storage_cast_loop(ScalarType to, ScalarType from) {
  return visit_dtype<dtypes::all>(to, [&]<class To>() {
    return visit_dtype<dtypes::all>(from, []<class From>() -> CastLoop {
      if constexpr (has_own_loop(dtype_of<To>, dtype_of<From>)) return cast_singly<To, From>;
      return nullptr;
    });
  });
}

/// Only long rows of adjacent elements are worth a call of a loop each.
bool suits_casts(const Patch& patch, std::int64_t rows, std::int64_t columns) {
  return patch.column_stride == 1 && (rows == 1 || columns >= 64 || patch.row_stride == columns);
}

void cast_rows(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  const bool has_vectors = cast_dtypes.contains(to.dtype) && cast_dtypes.contains(from.dtype);
  const CastLoop cast = (has_vectors ? cast_loop : storage_cast_loop)(to.dtype, from.dtype);
  if (cast == nullptr) {
    convert_via(waypoint(to.dtype, from.dtype), to, from, rows, columns);
    return;
  }
  for (std::int64_t row = 0; row < rows; ++row)
    cast(part_of(to, row, 0).data, part_of(from, row, 0).data, columns);
}

void convert_dtypes(Patch to, Patch from, std::int64_t rows, std::int64_t columns) {
  if (wide_unsigned.contains(to.dtype) && is_whole(from.dtype)) {
    to.dtype = integer_of_same_size(to.dtype);
    convert(to, from, rows, columns);
  } else if (from.dtype == ScalarType::UInt64 && is_whole(to.dtype)) {
    from.dtype = ScalarType::Int64;
    convert(to, from, rows, columns);
  } else if (from.column_stride == 0 && columns > 1) {
    convert_column(to, from, rows, columns);
  } else if (!suits_casts(from, rows, columns)) {
    convert_via(from.dtype, to, from, rows, columns);
  } else if (!suits_casts(to, rows, columns)) {
    convert_via(to.dtype, to, from, rows, columns);
  } else {
    cast_rows(to, from, rows, columns);
  }
}

}  // namespace

void convert(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  if (rows == 0 || columns == 0) return;
  Patch target = to;
  Patch source = from;
  if (columns == 1) {
    target.column_stride = rows == 1 ? 1 : to.row_stride;
    source.column_stride = rows == 1 ? 1 : from.row_stride;
    std::swap(rows, columns);
  } else if (to.row_stride == columns * to.column_stride && from.row_stride == columns * from.column_stride) {
    columns *= std::exchange(rows, 1);
  }
  if (to.dtype == from.dtype) {
    move_strided(target, source, rows, columns);
  } else {
    convert_dtypes(target, source, rows, columns);
  }
}

Patch TileBuffer::load(const Patch& from, ScalarType via, ScalarType dtype, std::int64_t rows,
                       std::int64_t columns) {
  if (!holds(dtype) && rows * columns > capacity / 2)
    detail::throw_unsupported_dtype(dtype, dtypes::standard);
  const Patch loaded = patch(dtype, columns);
  if (via == from.dtype || via == dtype) {
    convert(loaded, from, rows, columns);
  } else {
    convert_via(via, loaded, from, rows, columns);
  }
  return loaded;
}

}  // namespace opyard::kernels::cpu
