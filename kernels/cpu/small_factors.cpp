#include "kernels/cpu/small_factors.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/cpu/gemm.h"
#include "kernels/cpu/small_product_loops.h"
#include "kernels/cpu/transposition.h"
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
  const auto multiply = small_product_loops<Real>().by_rows;
  // Each row of the factor's inverse is a sum of those before it.
  for (std::int64_t i = 0; i < n; ++i) {
    const Matrix<Real> row = inverse.some_rows(i, 1).some_columns(0, i);
    const Real reciprocal = inverse.at(i, i) = 1 / lower.at(i, i);
    multiply({row, lower.some_rows(i, 1).some_columns(0, i), inverse.some_rows(0, i), row, -reciprocal, 0});
  }
  gemm(a, inverse.transposed(), inverse);
}

template <class Real>
void small_reflector_product(std::int64_t rows, std::int64_t columns, std::int64_t count, std::byte* matrix,
                             const std::byte* scales) {
  const Matrix<Real> a{reinterpret_cast<Real*>(matrix), rows, columns, 1, rows};
  const auto* const tau = reinterpret_cast<const Real*>(scales);
  // The product is built by rows, so that both steps of a reflection add up multiples of them.
  const Workspace room((rows + 1) * columns, sizeof(Real));
  const Matrix<Real> q{room.data<Real>(), rows, columns};
  std::fill_n(q.data, rows * columns, 0);
  for (std::int64_t j = 0; j < columns; ++j) q.at(j, j) = 1;
  const auto multiply = small_product_loops<Real>().by_rows;
  for (std::int64_t k = count - 1; k >= 0; --k) {
    a.at(k, k) = 1;
    const Matrix<Real> vector = a.some_rows(k, rows - k).some_columns(k, 1);
    const Matrix<Real> rest = q.some_rows(k, rows - k).some_columns(k, columns - k);
    const Matrix<Real> along{q.data + rows * columns, 1, rest.columns};
    multiply({along, vector.transposed(), rest, along, 1, 0});
    multiply({rest, vector, along, rest, -tau[k], 1});
  }
  transpose(a.data, rows, q.data, columns, rows, columns, sizeof(Real));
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
  if (rows > 64 || is_complex(dtype)) return false;
  (dtype == ScalarType::Float64 ? small_reflector_product<double>
                                : small_reflector_product<float>)(rows, columns, count, a, tau);
  return true;
}

}  // namespace opyard::kernels::cpu
