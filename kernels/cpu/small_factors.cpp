#include "kernels/cpu/small_factors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/small_product_loops.h"
#include "kernels/cpu/workspace.h"

namespace opyard::kernels::cpu {
namespace {

template <class Real>
std::int32_t small_lu(std::int64_t rows, std::int64_t columns, std::byte* matrix, std::int32_t* pivots) {
  Real* const a = reinterpret_cast<Real*>(matrix);
  std::int32_t info = 0;
  for (std::int32_t k = 0; k < std::min(rows, columns); ++k) {
    Real* const column = a + k * rows;
    std::int32_t best = k;
    for (std::int32_t i = k + 1; i < rows; ++i)
      best = std::abs(column[i]) > std::abs(column[best]) ? i : best;
    pivots[k] = best + 1;
    for (std::int64_t j = 0; j < columns; ++j) std::swap(a[j * rows + k], a[j * rows + best]);
    const Real pivot = column[k];
    if (pivot == 0 && info == 0) info = k + 1;
    for (std::int64_t i = k + 1; i < rows; ++i) {
      const Real factor = column[i] = pivot == 0 ? column[i] : column[i] / pivot;
      for (std::int64_t j = k + 1; j < columns; ++j) a[j * rows + i] -= factor * a[j * rows + k];
    }
  }
  return info;
}

/// Takes `factor` times the row `from` of `x` off its row `to`.
template <class Real>
void subtract_row(Real* x, std::int64_t n, std::int64_t columns, std::int64_t to, std::int64_t from,
                  Real factor) {
  for (std::int64_t j = 0; j < columns; ++j) x[j * n + to] -= factor * x[j * n + from];
}

template <class Real>
void small_lu_solve(bool transposes, std::int64_t n, std::int64_t columns, const std::byte* factors,
                    const std::int32_t* pivots, std::byte* sides) {
  const auto* const lu = reinterpret_cast<const Real*>(factors);
  Real* const x = reinterpret_cast<Real*>(sides);
  const auto at = [&](std::int64_t i, std::int64_t k) { return transposes ? lu[i * n + k] : lu[k * n + i]; };
  const auto swap_rows = [&](std::int64_t i) {
    for (std::int64_t j = 0; j < columns; ++j) std::swap(x[j * n + i], x[j * n + pivots[i] - 1]);
  };
  const auto divide_row = [&](std::int64_t i) {
    for (std::int64_t j = 0; j < columns; ++j) x[j * n + i] /= at(i, i);
  };
  for (std::int64_t i = 0; i < n && !transposes; ++i) swap_rows(i);
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t k = 0; k < i; ++k) subtract_row(x, n, columns, i, k, at(i, k));
    if (transposes) divide_row(i);
  }
  for (std::int64_t i = n; i-- > 0;) {
    for (std::int64_t k = i + 1; k < n; ++k) subtract_row(x, n, columns, i, k, at(i, k));
    if (!transposes) divide_row(i);
  }
  for (std::int64_t i = n; transposes && i-- > 0;) swap_rows(i);
}

template <class Real>
std::int32_t small_cholesky(bool upper, std::int64_t n, std::byte* matrix) {
  Real* const a = reinterpret_cast<Real*>(matrix);
  const std::int64_t down = upper ? n : 1;
  const std::int64_t across = upper ? 1 : n;
  const auto at = [&](std::int64_t i, std::int64_t j) -> Real& { return a[i * down + j * across]; };
  for (std::int32_t j = 0; j < n; ++j) {
    for (std::int64_t i = j; i < n; ++i) {
      Real rest = at(i, j);
      for (std::int64_t k = 0; k < j; ++k) rest -= at(i, k) * at(j, k);
      if (i == j && !(rest > 0)) {
        at(j, j) = rest;
        return j + 1;
      }
      at(i, j) = i == j ? std::sqrt(rest) : rest / at(j, j);
    }
  }
  return 0;
}

template <class Real>
void small_solve_triangular(TriangularSystem system, std::int64_t n, std::int64_t sides,
                            const std::byte* triangle, std::byte* solutions) {
  const Matrix<const Real> stored{reinterpret_cast<const Real*>(triangle), n, n};
  const Matrix<const Real> a = system.transposes ? stored : stored.transposed();
  Real* const first = reinterpret_cast<Real*>(solutions);
  const Matrix<Real> x =
      system.sides_are_rows ? Matrix<Real>{first, n, sides} : Matrix<Real>{first, n, sides, 1, n};
  const auto each_side = [&](const auto& body) {
    if (system.sides_are_rows) {
#pragma omp simd
      for (std::int64_t j = 0; j < sides; ++j) body(j);
    } else {
      for (std::int64_t j = 0; j < sides; ++j) body(j * n);
    }
  };
  for (std::int64_t step = 0; step < n; ++step) {
    const std::int64_t i = system.upper ? n - 1 - step : step;
    Real* const row = &x.at(i, 0);
    for (std::int64_t k = system.upper ? i + 1 : 0; k < (system.upper ? n : i); ++k)
      each_side(
          [row, known = &x.at(k, 0), factor = a.at(i, k)](std::int64_t j) { row[j] -= factor * known[j]; });
    if (!system.unitriangular) each_side([row, pivot = a.at(i, i)](std::int64_t j) { row[j] /= pivot; });
  }
}

template <class Real>
void small_cholesky_inverse(bool upper, std::int64_t n, std::byte* matrix) {
  const Matrix<Real> a{reinterpret_cast<Real*>(matrix), n, n};
  const Matrix<Real> lower = upper ? a : a.transposed();
  const Workspace room(n * n, sizeof(Real));
  const Matrix<Real> inverse{room.data<Real>(), n, n};
  std::fill_n(inverse.data, n * n, 0);
  // Each row of the factor's inverse is a sum of those before it. Plain loops start sooner.
  constexpr std::int64_t plain = 6;
  for (std::int64_t i = 0; i < n; ++i) {
    const Real reciprocal = inverse.at(i, i) = 1 / lower.at(i, i);
    if (i >= plain) {
      const Matrix<Real> row = inverse.some_rows(i, 1).some_columns(0, i);
      small_product_loops<Real>().by_rows(
          {row, lower.some_rows(i, 1).some_columns(0, i), inverse.some_rows(0, i), row, -reciprocal, 0});
      continue;
    }
    for (std::int64_t j = 0; j < i; ++j) {
      Real sum = 0;
      for (std::int64_t k = j; k < i; ++k) sum += lower.at(i, k) * inverse.at(k, j);
      inverse.at(i, j) = -reciprocal * sum;
    }
  }
  gemm(a, inverse.transposed(), inverse);
}

template <class Real>
void small_reflector_product(std::int64_t rows, std::int64_t columns, std::int64_t count, std::byte* matrix,
                             const std::byte* scales) {
  Real* const a = reinterpret_cast<Real*>(matrix);
  for (std::int64_t j = count; j < columns; ++j) {
    std::fill_n(a + j * rows, rows, 0);
    a[j * rows + j] = 1;
  }
  using Four [[gnu::vector_size(4 * sizeof(Real))]] = Real;
  // Every pass over a column has its vectors in the same places, so that a load finds each in one earlier
  // store.
  const std::int64_t whole = rows - rows % 4;
  for (std::int64_t k = count - 1; k >= 0; --k) {
    const Real tau = reinterpret_cast<const Real*>(scales)[k];
    Real* const reflector = a + k * rows;
    std::fill_n(reflector, k, 0);
    reflector[k] = 1;
    const std::int64_t first = std::min(k - k % 4, whole);
    for (Real* column = reflector + rows; column < a + columns * rows; column += rows) {
      Four sums = {};
      Four x;
      Four y;
      for (std::int64_t i = first; i < whole; i += 4) {
        std::memcpy(&x, reflector + i, sizeof(x));
        std::memcpy(&y, column + i, sizeof(y));
        sums += x * y;
      }
      Real along = (sums[0] + sums[2]) + (sums[1] + sums[3]);
      for (std::int64_t i = whole; i < rows; ++i) along += reflector[i] * column[i];
      along *= tau;
      for (std::int64_t i = first; i < whole; i += 4) {
        std::memcpy(&x, reflector + i, sizeof(x));
        std::memcpy(&y, column + i, sizeof(y));
        y -= x * along;
        std::memcpy(column + i, &y, sizeof(y));
      }
      for (std::int64_t i = whole; i < rows; ++i) column[i] -= reflector[i] * along;
    }
#pragma omp simd
    for (std::int64_t i = k + 1; i < rows; ++i) reflector[i] *= -tau;
    reflector[k] = 1 - tau;
  }
}

template <class Real>
constexpr SmallFactors small_factors{small_lu<Real>, small_lu_solve<Real>, small_cholesky<Real>,
                                     small_solve_triangular<Real>};

}  // namespace

const SmallFactors* SmallFactors::find(ScalarType dtype, std::int64_t rows, std::int64_t columns) {
  if (rows > (columns > 8 ? 3 : 8) || is_complex(dtype)) return nullptr;
  return dtype == ScalarType::Float64 ? &small_factors<double> : &small_factors<float>;
}

bool invert_small_cholesky(ScalarType dtype, bool upper, std::int64_t n, std::byte* a) {
  if (n > 96 || is_complex(dtype)) return false;
  (dtype == ScalarType::Float64 ? small_cholesky_inverse<double> : small_cholesky_inverse<float>)(upper, n,
                                                                                                  a);
  return true;
}

bool multiply_small_reflectors(ScalarType dtype, std::int64_t rows, std::int64_t columns, std::int64_t count,
                               std::byte* a, const std::byte* tau) {
  if (rows * columns > 32 * 32 || is_complex(dtype)) return false;
  (dtype == ScalarType::Float64 ? small_reflector_product<double>
                                : small_reflector_product<float>)(rows, columns, count, a, tau);
  return true;
}

}  // namespace opyard::kernels::cpu
