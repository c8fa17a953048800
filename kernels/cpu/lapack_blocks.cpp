#include "kernels/cpu/lapack_blocks.h"

#include <algorithm>
#include <cstring>

namespace opyard::kernels::cpu {
namespace {

using std::int64_t;

/// A dense column-major matrix of any dtype.
struct ColumnMajor {
  std::byte* operator()(int64_t row, int64_t column) const { return data + (column * rows + row) * bytes; }

  std::byte* data;
  int64_t rows;
  int64_t bytes;
};

/// Wider panels make quicker updates, but only one thread works on a panel.
int64_t panel_width(int64_t size) { return std::clamp<int64_t>(size / 512, 1, 4) * 48; }

double count_products(int64_t rows, int64_t columns) {
  return static_cast<double>(rows) * static_cast<double>(columns);
}

/// Multiplies the columns after a panel by the `width` reflectors in it, which start at the diagonal element
/// `k`.
void reflect_rest(Lapack& lapack, char form, const ColumnMajor& a, int64_t columns, int64_t k, int64_t width,
                  const std::byte* tau) {
  if (k + width == columns) return;
  std::byte* const triangle = lapack.reals(2 * width * (width + 1));
  lapack.call(Routine::Larft,
              {'F', 'C', a.rows - k, width, a(k, k), a.rows, tau + k * a.bytes, triangle, width});
  lapack.share(k + width, columns, 2 * count_products(a.rows - k, width),
               [&](Lapack& own, int64_t from, int64_t to) {
                 own.call(Routine::Larfb,
                          {'L', form, 'F', 'C', a.rows - k, to - from, width, a(k, k), a.rows, triangle,
                           width, a(k, from), a.rows, own.reals(2 * (to - from) * (width + 1)), to - from});
               });
}

/// Takes the square of the `width` finished columns from `k`, or rows if `upper`, off the triangle after
/// them.
void update_cholesky_rest(const Lapack& lapack, bool upper, const ColumnMajor& a, int64_t k, int64_t width) {
  const int64_t n = a.rows;
  const int64_t end = k + width;
  const char adjoint = lapack.adjoint();
  const auto update_band = [&](Lapack& own, int64_t j) {
    const int64_t band = std::min(width, n - j);
    if (upper) {
      own.call(Routine::Gemm, {adjoint, 'N', band, n - j, width, own.minus_one(), a(k, j), n, a(k, j), n,
                               own.one(), a(j, j), n});
    } else {
      own.call(Routine::Gemm, {'N', adjoint, n - j, band, width, own.minus_one(), a(j, k), n, a(j, k), n,
                               own.one(), a(j, j), n});
    }
  };
  const int64_t bands = (n - end + width - 1) / width;
  lapack.share(0, bands, count_products(n - end, width * width) / 2,
               [&](Lapack& own, int64_t from, int64_t to) {
                 // Long and short bands take turns.
                 for (int64_t turn = from; turn < to; ++turn)
                   update_band(own, end + (turn % 2 == 0 ? turn / 2 : bands - 1 - turn / 2) * width);
               });
}

}  // namespace

std::int32_t factor_lu(Lapack& lapack, int64_t rows, int64_t columns, std::byte* data, std::int32_t* pivots) {
  if (!lapack.has_threads()) return lapack.call(Routine::Getrf, {rows, columns, data, rows, pivots});
  const ColumnMajor a{data, rows, lapack.element_bytes()};
  const int64_t steps = std::min(rows, columns);
  const int64_t most = panel_width(steps);
  const auto swap_rows = [&](Lapack& own, int64_t from, int64_t to, int64_t first_pivot, int64_t end) {
    own.call(Routine::Laswp, {to - from, a(0, from), rows, first_pivot + 1, end, pivots, int64_t{1}});
  };
  std::int32_t info = 0;
  for (int64_t k = 0; k < steps; k += most) {
    const int64_t end = std::min(k + most, steps);
    const std::int32_t zero = lapack.call(Routine::Getrf, {rows - k, end - k, a(k, k), rows, pivots + k});
    if (info == 0 && zero != 0) info = static_cast<std::int32_t>(k + zero);
    for (int64_t i = k; i < end; ++i) pivots[i] += static_cast<std::int32_t>(k);
    lapack.share(end, columns, count_products(rows - k, end - k), [&](Lapack& own, int64_t from, int64_t to) {
      swap_rows(own, from, to, k, end);
      own.call(Routine::Trsm,
               {'L', 'L', 'N', 'U', end - k, to - from, own.one(), a(k, k), rows, a(k, from), rows});
      if (end == rows) return;
      own.call(Routine::Gemm, {'N', 'N', rows - end, to - from, end - k, own.minus_one(), a(end, k), rows,
                               a(k, from), rows, own.one(), a(end, from), rows});
    });
  }
  // Each panel but the last still lacks the swaps of those after it.
  lapack.share(0, (steps - 1) / most, 16 * count_products(steps, most),
               [&](Lapack& own, int64_t from, int64_t to) {
                 for (int64_t k = from * most; k < to * most; k += most)
                   swap_rows(own, k, k + most, k + most, steps);
               });
  return info;
}

std::int32_t factor_cholesky(Lapack& lapack, bool upper, int64_t n, std::byte* data) {
  const char triangle = upper ? 'U' : 'L';
  if (!lapack.has_threads()) return lapack.call(Routine::Potrf, {triangle, n, data, n});
  const ColumnMajor a{data, n, lapack.element_bytes()};
  const char adjoint = lapack.adjoint();
  const int64_t most = panel_width(2 * n);
  for (int64_t k = 0; k < n; k += most) {
    const int64_t width = std::min(most, n - k);
    const int64_t end = k + width;
    if (const std::int32_t info = lapack.call(Routine::Potrf, {triangle, width, a(k, k), n}); info != 0)
      return static_cast<std::int32_t>(k + info);
    lapack.share(end, n, count_products(width, width), [&](Lapack& own, int64_t from, int64_t to) {
      own.call(Routine::Trsm,
               {upper ? 'L' : 'R', triangle, adjoint, 'N', upper ? width : to - from,
                upper ? to - from : width, own.one(), a(k, k), n, upper ? a(k, from) : a(from, k), n});
    });
    update_cholesky_rest(lapack, upper, a, k, width);
  }
  return 0;
}

void factor_qr(Lapack& lapack, int64_t rows, int64_t columns, std::byte* data, std::byte* tau) {
  if (!lapack.has_threads()) {
    lapack.call(Routine::Geqrf, {rows, columns, data, rows, tau, Lapack::work()});
    return;
  }
  const ColumnMajor a{data, rows, lapack.element_bytes()};
  const int64_t steps = std::min(rows, columns);
  // The first panel is the largest, so its workspace serves the others.
  for (int64_t k = 0, width = panel_width(steps / 2); k < steps; k += width) {
    width = std::min(width, steps - k);
    lapack.call(Routine::Geqrf, {rows - k, width, a(k, k), rows, tau + k * a.bytes, Lapack::work()});
    reflect_rest(lapack, lapack.adjoint(), a, columns, k, width, tau);
  }
}

void multiply_reflectors(Lapack& lapack, int64_t rows, int64_t columns, int64_t count, std::byte* data,
                         const std::byte* tau) {
  if (!lapack.has_threads()) {
    lapack.call(Routine::Orgqr, {rows, columns, count, data, rows, tau, Lapack::work()});
    return;
  }
  const ColumnMajor a{data, rows, lapack.element_bytes()};
  for (int64_t j = count; j < columns; ++j) {
    std::memset(a(0, j), 0, rows * a.bytes);
    std::memcpy(a(j, j), lapack.one(), a.bytes);
  }
  // Again the widest panel comes first.
  for (int64_t end = count, width = panel_width(count / 2); end > 0; end -= width) {
    width = std::min(width, end);
    const int64_t k = end - width;
    reflect_rest(lapack, 'N', a, columns, k, width, tau);
    lapack.call(Routine::Orgqr, {rows - k, width, width, a(k, k), rows, tau + k * a.bytes, Lapack::work()});
    for (int64_t j = k; j < end; ++j) std::memset(a(0, j), 0, k * a.bytes);
  }
}

}  // namespace opyard::kernels::cpu
