#include "kernels/cpu/gemm.h"

#include <algorithm>

#include <opyard/detail/parallel_loop.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/gemm_loops.h"
#include "kernels/cpu/patch.h"
#include "kernels/cpu/small_products.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

/// Up to this many multiplications, or this many rows or columns, packing costs more than it gains.
constexpr double max_small_work = 160 * 160 * 160;
constexpr std::int64_t max_narrow = 24;
/// Likewise if the right factor is transposed, and so is packed a panel at a time in any case.
constexpr double max_gathered_work = 64 * 64 * 64;
/// A shorter dot product spends its time adding up the lanes.
constexpr std::int64_t min_dot = 16;
/// With no more columns than this, most lanes of a tile would be padding.
constexpr std::int64_t max_dot_columns = 10;

/// The number of multiplications, which may not fit an integer.
template <class T>
double work_of(Matrix<T> a, Matrix<T> b) {
  return static_cast<double>(a.rows) * static_cast<double>(b.rows * b.columns);
}

/// A matrix with dense rows: the given one, or a copy. With no memory for that, its `data` is null.
template <class T>
struct DenseRows {
  explicit DenseRows(Matrix<T> given)
      : room(given.has_dense_rows() ? 0 : given.rows * given.columns, sizeof(T), std::nothrow),
        matrix(given) {
    if (given.has_dense_rows()) return;
    matrix = {room.data<T>(), given.rows, given.columns};
    if (matrix.data == nullptr) return;
    convert({matrix.data, dtype_of<T>, given.columns},
            {given.data, dtype_of<T>, given.row_stride, given.column_stride}, given.rows, given.columns);
  }

  Workspace room;
  Matrix<T> matrix;
};

/// The size of the parts of a result that threads share.
struct Part {
  std::int64_t rows;
  std::int64_t columns;
};

/// The quickest way to cut a result into at most `count` parts of whole tiles.
Part best_part(std::int64_t rows, std::int64_t columns, std::int64_t count) {
  const auto share = [](std::int64_t size, std::int64_t parts, std::int64_t unit) {
    return std::min(size, ((size - 1) / (parts * unit) + 1) * unit);
  };
  // Each part packs its columns of the right factor, which takes as long as multiplying several rows by them,
  // and reads its rows of the left one.
  const auto cost = [](Part part) { return (part.rows + 8) * (part.columns + 4); };
  Part best{rows, columns};
  for (std::int64_t across = 1; across <= count; ++across) {
    const Part part{share(rows, count / across, 6), share(columns, across, 16)};
    if (cost(part) < cost(best)) best = part;
  }
  return best;
}

/// Runs a vector loop, with the result cut into a part for each thread.
template <class T, class Loop>
void run_loop(const Loop& loop, Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write) {
  const std::int64_t grains = gemm_cost(out.rows, out.columns, b.rows) / grain_size;
  if (grains < 2 || get_num_threads() == 1 || detail::is_in_parallel_loop()) {
    loop(out, a, b, write);
    return;
  }
  const Part part = best_part(out.rows, out.columns, std::min<std::int64_t>(grains, get_num_threads()));
  const std::int64_t across = (out.columns - 1) / part.columns + 1;
  parallel_for_each(((out.rows - 1) / part.rows + 1) * across, grain_size, [&](std::int64_t index) {
    const std::int64_t row = index / across * part.rows;
    const std::int64_t column = index % across * part.columns;
    const std::int64_t rows = std::min(part.rows, out.rows - row);
    const std::int64_t columns = std::min(part.columns, out.columns - column);
    loop(out.some_rows(row, rows).some_columns(column, columns), a.some_rows(row, rows),
         b.some_columns(column, columns), write);
  });
}

template <class T>
void multiply_by_blocks(const Matrix<T>& out, const Matrix<T>& a, const Matrix<T>& b, Write write) {
  const GemmLoops<T>& loops = gemm_loops<T>();
  const Workspace scratch(loops.scratch_size, sizeof(T), std::nothrow);
  if (scratch.data() == nullptr) {
    loops.by_rows(out, a, b, write);
  } else {
    loops.by_blocks(out, a, b, write, scratch.data<T>());
  }
}

template <class T>
void multiply_by_dots(Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write) {
  const DenseRows<T> rows(a);
  const DenseRows<T> columns(b.transposed());
  if (rows.matrix.data == nullptr || columns.matrix.data == nullptr) {
    run_loop(gemm_loops<T>().by_rows, out, a, b, write);
  } else {
    run_loop(gemm_loops<T>().by_dots, out, rows.matrix, columns.matrix.transposed(), write);
  }
}

template <class T>
void multiply_by_vectors(Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write) {
  // The loops waste no lanes on a single row.
  if (out.columns == 1 && out.rows > 1 && out.row_stride == 1) {
    multiply_by_vectors(out.transposed(), b.transposed(), a.transposed(), write);
    return;
  }
  const bool is_narrow = std::min(out.rows, out.columns) <= max_narrow;
  const bool has_few_rows =
      b.row_stride == 1 && out.rows <= max_narrow && (b.column_stride != 1 || b.columns == 1);
  const bool has_few_columns = a.column_stride == 1 && out.columns <= max_dot_columns;
  if (b.rows >= min_dot && (has_few_rows || has_few_columns)) {
    multiply_by_dots(out, a, b, write);
  } else if (is_narrow || work_of(a, b) <= (b.column_stride == 1 ? max_small_work : max_gathered_work)) {
    run_loop(gemm_loops<T>().by_rows, out, a, b, write);
  } else {
    run_loop(multiply_by_blocks<T>, out, a, b, write);
  }
}

}  // namespace

template <class T>
void gemm(Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write) {
  if (out.rows == 0 || out.columns == 0) return;
  if constexpr (std::integral<T>) {
    using Bits = std::make_unsigned_t<T>;
    const auto bits = [](Matrix<T> m) {
      return Matrix<Bits>{reinterpret_cast<Bits*>(m.data), m.rows, m.columns, m.row_stride, m.column_stride};
    };
    SmallProducts<Bits>{bits(out), bits(a), bits(b), bits(out), 1, write == Write::Add ? 1U : 0U}.compute();
  } else if (is_small_product(out.rows, out.columns, b.rows)) {
    SmallProducts<T>{out, a, b, out, 1, write == Write::Add ? T(1) : T(0)}.compute();
  } else {
    multiply_by_vectors(out, a, b, write);
  }
}

template void gemm(Matrix<float>, Matrix<float>, Matrix<float>, Write);
template void gemm(Matrix<double>, Matrix<double>, Matrix<double>, Write);
template void gemm(Matrix<std::int64_t>, Matrix<std::int64_t>, Matrix<std::int64_t>, Write);

std::int64_t gemm_cost(std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  // Eight multiplications take as long as reading an element, which a narrow product cannot hide.
  const auto padded = [](std::int64_t size) { return static_cast<double>(size) + 4; };
  return static_cast<std::int64_t>(std::min(padded(rows) * padded(columns) * padded(depth) / 8, 0x1p60));
}

}  // namespace opyard::kernels::cpu
