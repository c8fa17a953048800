#include "kernels/cpu/small_factors.h"

#include <algorithm>
#include <cmath>
#include <utility>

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
constexpr SmallFactors small_factors{small_lu<Real>, small_lu_solve<Real>, small_cholesky<Real>};

}  // namespace

const SmallFactors* SmallFactors::find(ScalarType dtype, std::int64_t rows, std::int64_t columns) {
  if (std::max(rows, columns) > 8 || is_complex(dtype)) return nullptr;
  return dtype == ScalarType::Float64 ? &small_factors<double> : &small_factors<float>;
}

}  // namespace opyard::kernels::cpu
