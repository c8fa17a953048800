#include "kernels/cpu/small_products.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/small_product_loops.h"
#include "kernels/cpu/transposition.h"

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// A copy of this size stays in the first-level cache.
constexpr int64_t small_block_bytes = 16 << 10;

/// For one product that is done before a vector loop has started.
template <class T>
void multiply_plainly(const SmallProducts<T>& one) {
  for (int64_t i = 0; i < one.out.rows; ++i) {
    for (int64_t j = 0; j < one.out.columns; ++j) {
      T sum = 0;
      for (int64_t k = 0; k < one.right.rows; ++k) sum += one.left.at(i, k) * one.right.at(k, j);
      one.out.at(i, j) = one.beta != 0 ? one.alpha * sum + one.beta * one.addend.at(i, j) : one.alpha * sum;
    }
  }
}

/// Copies the right factors to `room` with dense rows, or with `as_columns` dense columns.
template <class T>
void copy_right_factors(SmallProducts<T>& products, T* room, bool as_columns) {
  const Matrix<T> from = as_columns ? products.right.transposed() : products.right;
  const int64_t size = from.rows * from.columns;
  const int64_t count = products.count;
  const int64_t step = products.steps[2];
  const auto copy_run = [](T* target, int64_t target_step, const T* source, int64_t source_step,
                           int64_t length) {
    for (int64_t j = 0; j < length; ++j) target[j * target_step] = source[j * source_step];
  };
  if (from.row_stride == 1 && size >= 64) {
    for (int64_t index = 0; index < count; ++index)
      transpose(room + index * size, from.columns, from.data + index * step, from.column_stride, from.columns,
                from.rows, sizeof(T));
  } else if (count > from.columns) {  // The longer loop goes innermost.
    for (int64_t i = 0; i < from.rows; ++i) {
      for (int64_t j = 0; j < from.columns; ++j)
        copy_run(room + i * from.columns + j, size, &from.at(i, j), step, count);
    }
  } else {
    for (int64_t index = 0; index < count; ++index) {
      for (int64_t i = 0; i < from.rows; ++i)
        copy_run(room + index * size + i * from.columns, 1, &from.at(i, 0) + index * step, from.column_stride,
                 from.columns);
    }
  }
  const Matrix<T> copy{room, from.rows, from.columns};
  products.right = as_columns ? copy.transposed() : copy;
  products.steps[2] = size;
}

/// Takes a block of the right factors at a time, and with `copies` lays it out for the loop.
template <class T>
void multiply_small_blocks(const SmallProducts<T>& all, bool takes_dots, bool copies) {
  const SmallProductLoops<T> loops = small_product_loops<T>();
  constexpr int64_t capacity = small_block_bytes / sizeof(T);
  alignas(64) T room[capacity];
  const int64_t columns = all.out.columns;
  const int64_t depth = std::min(all.right.rows, capacity / std::min<int64_t>(columns, 128 / sizeof(T)));
  const int64_t width = columns * depth <= capacity ? columns : capacity / depth / 16 * 16;
  const int64_t count = capacity / (depth * width);
  for (int64_t index = 0; index < all.count; index += count) {
    for (int64_t j = 0; j < columns; j += width) {
      const SmallProducts<T> band =
          all.some(index, std::min(count, all.count - index)).some_columns(j, std::min(width, columns - j));
      for (int64_t k = 0; k < all.right.rows; k += depth) {
        SmallProducts<T> block = band;
        block.right = band.right.some_rows(k, std::min(depth, all.right.rows - k));
        block.left = band.left.some_columns(k, block.right.rows);
        if (k > 0) {
          block.addend = block.out;
          block.steps[3] = block.steps[0];
          block.beta = 1;
        }
        if (copies) copy_right_factors(block, room, takes_dots);
        (takes_dots ? loops.by_dots : loops.by_rows)(block);
      }
    }
  }
}

template <class T>
void multiply_small(const SmallProducts<T>& products) {
  const Matrix<T>& right = products.right;
  const int64_t rows = products.out.rows;
  // A dot product ends by adding up its lanes, a tile of few columns has few lanes, and a copy must be used
  // again.
  const bool has_dense_columns = right.row_stride == 1;
  const bool takes_dots =
      products.left.column_stride == 1 && right.rows >= 16 &&
      (has_dense_columns ? right.rows >= 8 * std::min(rows, right.columns)
                         : right.columns <= 4 && rows > 2 && right.rows >= 16 * right.columns);
  const bool copies = right.rows > 0 && (takes_dots ? !has_dense_columns : !right.has_dense_rows());
  const bool is_cached = right.rows <= 16 || (takes_dots ? rows : std::min(rows, right.columns)) <= 4 ||
                         right.rows * right.columns <= small_block_bytes / int64_t{sizeof(T)};
  if (copies || !is_cached) {
    multiply_small_blocks(products, takes_dots, copies);
  } else {
    const SmallProductLoops<T> loops = small_product_loops<T>();
    (takes_dots ? loops.by_dots : loops.by_rows)(products);
  }
}

}  // namespace

template <class T>
void SmallProducts<T>::compute() const {
  // The smallest calls do without the copy and the choices below.
  if (count == 1 && std::max({out.rows, out.columns, right.rows}) <= 32 && right.rows > 0 && alpha != 0) {
    if (out.rows * out.columns * right.rows <= (right.has_dense_rows() ? 16 : 64)) {
      multiply_plainly(*this);
      return;
    }
    if (right.has_dense_rows() && (out.columns > 4 || right.rows < 16) && addend.data != nullptr) {
      small_product_loops<T>().by_rows(*this);
      return;
    }
  }
  // What is not read may have a null pointer, to which nothing may be added.
  SmallProducts all = *this;
  if (alpha == 0 || right.rows == 0) {
    all.left = {out.data, out.rows, 0, 0};
    all.right = {out.data, 0, out.columns};
    all.steps[1] = all.steps[2] = 0;
    all.alpha = 0;
  }
  if (beta == 0) {
    all.addend = out;
    all.steps[3] = 0;
  }
  // A single row wastes no lanes, unlike a single column.
  if (out.columns == 1 && out.rows > 1 && out.row_stride == 1 && all.left.row_stride == 1 &&
      all.addend.row_stride <= 1) {
    all = {all.out.transposed(),
           all.right.transposed(),
           all.left.transposed(),
           all.addend.transposed(),
           all.alpha,
           beta,
           count,
           {all.steps[0], all.steps[2], all.steps[1], all.steps[3]}};
  }
  const int64_t cost = gemm_cost(out.rows, out.columns, all.right.rows);
  if (count == 1 && cost < 2 * grain_size) {
    multiply_small(all);
    return;
  }
  if (count > 1) {
    parallel_for(0, count, grain_size / cost,
                 [&](int64_t from, int64_t to) { multiply_small(all.some(from, to - from)); });
    return;
  }
  // The parts are whole tiles.
  const bool cuts_rows = all.out.rows >= all.out.columns;
  const int64_t unit = cuts_rows ? 4 : 32;
  const int64_t length = cuts_rows ? all.out.rows : all.out.columns;
  const int64_t units = (length + unit - 1) / unit;
  parallel_for(0, units, grain_size / (cost / units + 1), [&](int64_t from, int64_t to) {
    const int64_t first = from * unit;
    const int64_t size = std::min(to * unit, length) - first;
    multiply_small(cuts_rows ? all.some_rows(first, size) : all.some_columns(first, size));
  });
}

template struct SmallProducts<float>;
template struct SmallProducts<double>;
template struct SmallProducts<std::uint32_t>;
template struct SmallProducts<std::uint64_t>;

}  // namespace opyard::kernels::cpu
