#include "kernels/cpu/gemm.h"

#include <algorithm>
#include <limits>

#include <opyard/tensor/memory.h>

#include "kernels/common/scalar_math.h"
#include "kernels/cpu/blas.h"
#include "kernels/cpu/gemm_loops.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {
namespace {

/// Up to this many multiplications, a plain loop is done before a vector loop has started, or OpenBLAS.
constexpr double max_scalar_work = 64;
constexpr double max_plain_work = 512;
/// Up to this many multiplications, or this many rows or columns, the vector loops beat oneDNN.
constexpr double max_small_work = 128 * 128 * 128;
constexpr std::int64_t max_narrow = 24;
/// Likewise when they must first gather the rows of the right factor.
constexpr double max_gathered_work = 24 * 24 * 24;
/// A shorter dot product spends its time adding up the lanes.
constexpr std::int64_t min_dot = 16;
/// With no more columns than this, most lanes of a tile would be padding.
constexpr std::int64_t max_dot_columns = 10;
constexpr std::int64_t max_blas_size = std::numeric_limits<int>::max();

/// The number of multiplications, which may not fit an integer.
template <class T>
double work_of(Matrix<T> a, Matrix<T> b) {
  return static_cast<double>(a.rows) * static_cast<double>(b.rows * b.columns);
}

/// A row-major copy, whose memory `owner` then holds.
template <class T>
Matrix<T> copied(Matrix<T> matrix, Tensor& owner) {
  owner = make_tensor({matrix.rows, matrix.columns}, dtype_of<T>);
  convert({owner.raw_data(), dtype_of<T>, matrix.columns},
          {matrix.data, dtype_of<T>, matrix.row_stride, matrix.column_stride}, matrix.rows, matrix.columns);
  return matrix_of<T>(owner);
}

template <class T>
void multiply_plainly(Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write) {
  using M = ScalarMath<T>;
  Tensor copy;
  if (b.row_stride != 1 && a.rows > 1 && work_of(a, b) > max_plain_work) {
    b = copied(b.transposed(), copy).transposed();
  }
  parallel_for(out.rows, std::max<std::int64_t>(b.rows * b.columns, 1), [&](std::int64_t i) {
    for (std::int64_t j = 0; j < out.columns; ++j) {
      T total = write == Write::Add ? out.at(i, j) : 0;
      for (std::int64_t k = 0; k < b.rows; ++k) total = M::add(total, M::mul(a.at(i, k), b.at(k, j)));
      out.at(i, j) = total;
    }
  });
}

/// Fills `copy`, and points into it, only if neither the rows nor the columns are dense.
template <class T>
BlasMatrix<T> as_blas(Matrix<T> matrix, Tensor& copy) {
  for (const bool transposed : {false, true}) {
    const Matrix<T> seen = transposed ? matrix.transposed() : matrix;
    const std::int64_t pitch = seen.rows == 1 ? seen.columns : seen.row_stride;
    if (seen.has_dense_rows() && pitch >= seen.columns && pitch <= max_blas_size) {
      return {seen.data, transposed, pitch};
    }
  }
  return {copied(matrix, copy).data, false, matrix.columns};
}

/// Runs a vector loop, with the longer side of the result cut into a part for each thread.
void run_loop(GemmLoops::Loop loop, Matrix<float> out, Matrix<float> a, Matrix<float> b, Write write) {
  const std::int64_t grains = gemm_cost(out.rows, out.columns, b.rows) / grain_size;
  if (grains < 2 || omp_in_parallel() != 0) {
    loop(out, a, b, write);
    return;
  }
  const bool cuts_rows = out.rows >= out.columns;
  const std::int64_t length = std::max(out.rows, out.columns);
  const std::int64_t unit = cuts_rows ? 6 : 32;  // Whole tiles.
  const std::int64_t parts = std::min<std::int64_t>(grains, omp_get_max_threads());
  const std::int64_t share = ((length - 1) / (parts * unit) + 1) * unit;
  parallel_for((length - 1) / share + 1, grain_size, [&](std::int64_t part) {
    const std::int64_t first = part * share;
    const std::int64_t count = std::min(share, length - first);
    if (cuts_rows) {
      loop(out.some_rows(first, count), a.some_rows(first, count), b, write);
    } else {
      loop(out.some_columns(first, count), a, b.some_columns(first, count), write);
    }
  });
}

/// Returns false, having done nothing, if oneDNN would be quicker.
bool try_vector_loops(Matrix<float> out, Matrix<float> a, Matrix<float> b, Write write) {
  // The loops waste no lanes on a single row.
  if (out.columns == 1 && out.rows > 1 && out.row_stride == 1) {
    return try_vector_loops(out.transposed(), b.transposed(), a.transposed(), write);
  }
  const GemmLoops& loops = gemm_loops();
  const bool is_narrow = std::min(out.rows, out.columns) <= max_narrow;
  const bool has_long_dots = b.rows >= min_dot;
  Tensor copy;
  if (has_long_dots && b.row_stride == 1 && out.rows <= max_narrow &&
      (b.column_stride != 1 || b.columns == 1)) {
    run_loop(loops.by_dots, out, a.has_dense_rows() ? a : copied(a, copy), b, write);
  } else if (has_long_dots && a.column_stride == 1 && out.columns <= max_dot_columns) {
    run_loop(loops.by_dots, out, a, b.row_stride == 1 ? b : copied(b.transposed(), copy).transposed(), write);
  } else if (is_narrow || work_of(a, b) <= (b.column_stride == 1 ? max_small_work : max_gathered_work)) {
    run_loop(loops.by_rows, out, a, b, write);
  } else {
    return false;
  }
  return true;
}

}  // namespace

template <class T>
void gemm(Matrix<T> out, Matrix<T> a, Matrix<T> b, Write write) {
  if (out.rows == 0 || out.columns == 0) return;
  if constexpr (std::same_as<T, float>) {
    if (work_of(a, b) > max_scalar_work && try_vector_loops(out, a, b, write)) return;
  }
  if constexpr (std::floating_point<T>) {
    if (work_of(a, b) > max_plain_work &&
        std::max({out.rows, out.columns, out.row_stride, b.rows}) <= max_blas_size) {
      Tensor copies[2];
      blas_gemm(out, as_blas(a, copies[0]), as_blas(b, copies[1]), b.rows, write);
      return;
    }
  }
  multiply_plainly(out, a, b, write);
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
