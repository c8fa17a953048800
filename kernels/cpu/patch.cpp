#include "kernels/cpu/patch.h"

#include <algorithm>

#include "kernels/common/element.h"
#include "kernels/cpu/half_loops.h"

namespace opyard::kernels::cpu {
namespace {

template <class To, class From>
void convert_adjacent(To* to, const From* from, std::int64_t count) {
  if constexpr (requires { convert_halves(to, from, count); }) {
    convert_halves(to, from, count);
  } else {
    for (std::int64_t i = 0; i < count; ++i) to[i] = element_cast<To>(from[i]);
  }
}

template <class To, class From>
[[gnu::noinline]] void convert_as(const Patch& to, const Patch& from, std::int64_t rows,
                                  std::int64_t columns) {
  const std::int64_t step = from.column_stride;
  for (std::int64_t row = 0; row < rows; ++row) {
    To* const target = static_cast<To*>(to.data) + row * to.row_stride;
    const From* const source = static_cast<const From*>(from.data) + row * from.row_stride;
    if (step == 1) {
      convert_adjacent(target, source, columns);
    } else if (step == 0) {
      std::fill_n(target, columns, element_cast<To>(*source));
    } else {
      for (std::int64_t i = 0; i < columns; ++i) target[i] = element_cast<To>(source[i * step]);
    }
  }
}

}  // namespace

void convert(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns) {
  if (to.row_stride == columns && from.row_stride == columns * from.column_stride) {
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
