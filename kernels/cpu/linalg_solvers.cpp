// The LU, Cholesky and LDL factors, and the solvers that use them.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <aten/kernels/linalg_solvers.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/lapack.h"
#include "kernels/cpu/lapack_blocks.h"
#include "kernels/cpu/lapack_matrices.h"
#include "kernels/cpu/small_factors.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cpu {
namespace {

/// A contiguous int32 result that starts as zeros. Only `finish` writes to `out`.
class LapackIntegers {
 public:
  explicit LapackIntegers(const Tensor& out)
      : out_(&out), staged_(make_tensor(out.sizes(), ScalarType::Int32)) {
    std::fill_n(data(), out.numel(), 0);
  }

  std::int32_t* data() const { return staged_.data<std::int32_t>(); }
  void check(std::string_view task) const {
    check_lapack_info(data(), staged_.numel(), task, staged_.dim() > 0);
  }
  void finish() const {
    if (staged_.numel() > 0) unstage(*out_, staged_);
  }

 private:
  const Tensor* out_;
  Tensor staged_;
};

Tensor contiguous_integers(const Tensor& tensor, ScalarType dtype) {
  return tensor.numel() > 0 ? staged_input(tensor, dtype) : make_tensor(tensor.sizes(), dtype);
}

/// Contiguous ones, which name only rows that there are.
Tensor checked_lu_pivots(std::string_view name, const Tensor& pivots, std::int64_t rows) {
  Tensor staged = contiguous_integers(pivots, ScalarType::Int32);
  for (const std::int32_t row : std::span(staged.data<std::int32_t>(), staged.numel()))
    OPYARD_CHECK(row >= 1 && row <= rows, "'{}' must hold rows from 1 to {}, but holds {}", name, rows, row);
  return staged;
}

/// Likewise. A block of two rows has the same negated row twice.
Tensor checked_ldl_pivots(const Tensor& pivots) {
  const Tensor staged = contiguous_integers(pivots, ScalarType::Int64);
  const std::int64_t* const rows = staged.data<std::int64_t>();
  const std::int64_t n = pivots.size(-1);
  for (std::int64_t i = 0; i < staged.numel(); ++i) {
    const std::int64_t row = rows[i];
    OPYARD_CHECK(row != 0 && row >= -n && row <= n,
                 "'pivots' must hold rows from 1 to {} or their negatives, but holds {}", n, row);
    if (row > 0) continue;
    ++i;
    OPYARD_CHECK(i % n != 0 && rows[i] == row, "'pivots' holds a single {}, but negative ones come in pairs",
                 row);
  }
  return contiguous_integers(pivots, ScalarType::Int32);
}

void fill_permutations(const Tensor& pivots, const Tensor& out) {
  if (out.numel() == 0) return;
  const Matrices transposes = Matrices::result(transposed_view(out));
  set_all(transposes.tensor(), 0);
  const std::int64_t m = transposes.rows();
  const std::int64_t k = pivots.size(-1);
  const std::int32_t* const swaps = pivots.data<std::int32_t>();
  parallel_for(0, transposes.count(), grain_size / m, [&](std::int64_t from, std::int64_t to) {
    std::vector<std::int64_t> order(m);
    for (std::int64_t index = from; index < to; ++index) {
      std::iota(order.begin(), order.end(), 0);
      for (std::int64_t i = 0; i < k; ++i) std::swap(order[i], order[swaps[index * k + i] - 1]);
      for (std::int64_t i = 0; i < m; ++i) transposes.set_one(index, i, order[i]);
    }
  });
  transposes.finish();
}

/// `out` gets a triangle of the first rows and columns of `factors`. The lower one has a diagonal of ones.
void fill_lu_triangle(const Tensor& factors, const Tensor& out, bool upper) {
  if (out.numel() == 0) return;
  const Matrices transposes = Matrices::result(
      transposed_view(out), transposed_view(corner_view(factors, out.size(-2), out.size(-1))));
  parallel_for_each(transposes.count(), transposes.rows() * transposes.columns(), [&](std::int64_t index) {
    transposes.keep(index, triangle_of(!upper));
    for (std::int64_t i = 0; !upper && i < transposes.rows(); ++i) transposes.set_one(index, i, i);
  });
  transposes.finish();
}

/// LAPACK takes the diagonal of a Cholesky factor for real. Turning the columns of a lower one, or the rows
/// of an upper one, leaves the product with its adjoint as it is.
template <class Real>
void make_diagonal_real(std::byte* factor, std::int64_t n, bool upper) {
  for (std::int64_t j = 0; j < n; ++j) {
    Real* number = reinterpret_cast<Real*>(factor) + 2 * j * (n + 1);
    if (number[1] == 0) continue;
    const Real length = ScalarMath<Real>::hypot(number[0], number[1]);
    const Real cosine = number[0] / length;
    const Real sine = number[1] / length;
    for (std::int64_t i = j; i < n; ++i, number += upper ? 2 * n : 2) {
      const Real real = number[0];
      number[0] = real * cosine + number[1] * sine;
      number[1] = number[1] * cosine - real * sine;
    }
  }
}

/// Fills a matrix of `out` with NaN if the diagonal of its factor has one, and tells whether it did. LAPACK
/// scales by the reciprocals of that diagonal, and OpenBLAS's `sscal` takes NaN for 0.
bool spread_diagonal_nan(const Matrices& factors, std::int64_t own, const Matrices& out, std::int64_t index) {
  for (std::int64_t row = 0; row < factors.rows(); ++row) {
    if (!std::isnan(factors.real(own, row, row))) continue;
    std::fill(out[index], out[index + 1], std::byte{0xFF});  // NaN in both precisions.
    return true;
  }
  return false;
}

}  // namespace

void check_linalg_errors(const Tensor& info, std::string_view api_name, bool is_matrix) {
  check_dtype("info", info.dtype(), ScalarType::Int32);
  const Tensor staged = contiguous_integers(info, ScalarType::Int32);
  check_lapack_info(staged.data<std::int32_t>(), staged.numel(), api_name, !is_matrix);
}

void run(const LuPlan& plan, const Tensor& a, const Tensor& factors, const Tensor& pivots,
         const Tensor& info) {
  const Matrices lu = Matrices::result(factors, a, plan.check_errors);
  const LapackIntegers swaps(pivots);
  const LapackIntegers status(info);
  std::int32_t* const rows = swaps.data();
  std::int32_t* const codes = status.data();
  const std::int64_t k = pivots.size(-1);
  const SmallFactors* const small = SmallFactors::find(a.dtype(), lu.rows(), lu.columns());
  for_each_matrix(a.dtype(), lu.count(), lu.products(k), [&](Lapack& lapack, std::int64_t i) {
    codes[i] = small ? small->lu(lu.rows(), lu.columns(), lu[i], rows + i * k)
                     : factor_lu(lapack, lu.rows(), lu.columns(), lu[i], rows + i * k);
  });
  if (plan.check_errors) status.check("linalg.lu_factor");
  lu.finish();
  swaps.finish();
  status.finish();
}

void run(const LuUnpackPlan& plan, const Tensor& factors, const Tensor& pivots, const Tensor& permutation,
         const Tensor& lower, const Tensor& upper) {
  if (plan.unpack_pivots)
    fill_permutations(checked_lu_pivots("LU_pivots", pivots, factors.size(-2)), permutation);
  fill_lu_triangle(factors, lower, /*upper=*/false);
  fill_lu_triangle(factors, upper, /*upper=*/true);
}

void run(const LuSolvePlan& plan, const Tensor& factors, const Tensor& pivots, const Tensor& b,
         const Tensor& out) {
  const std::int64_t n = factors.size(-1);
  const Tensor swaps = checked_lu_pivots("pivots", pivots, n);
  const Matrices lu = Matrices::reading(factors);
  // `x a = b` is `transpose(a) transpose(x) = transpose(b)`. With the adjoint, that leaves the conjugate of
  // `a`, for which LAPACK has no letter.
  const Matrices x =
      plan.left ? Matrices::result(out, b) : Matrices::result(transposed_view(out), transposed_view(b));
  const bool conjugates = !plan.left && plan.adjoint;
  const char adjoint = is_complex(out.dtype()) ? 'C' : 'T';
  const char letter = plan.left != plan.adjoint ? 'N' : plan.left ? adjoint : 'T';
  const std::int32_t* const first_swap = swaps.data<std::int32_t>();
  const SmallFactors* const small = SmallFactors::find(out.dtype(), n, x.columns());
  for_each_matrix(out.dtype(), x.count(), x.products(n), [&](Lapack& lapack, std::int64_t i) {
    const std::int64_t own = lu.position_beside(x, i);
    const std::int32_t* const rows = first_swap + own * n;
    if (small) {
      small->lu_solve(letter != 'N', n, x.columns(), lu[own], rows, x[i]);
      return;
    }
    if (conjugates) x.conjugate(i);
    lapack.share(0, x.columns(), lu.products(1), [&](Lapack& part, std::int64_t from, std::int64_t to) {
      part.call(Routine::Getrs, {letter, n, to - from, lu[own], n, rows, x.element(i, 0, from), n});
    });
    if (conjugates) x.conjugate(i);
  });
  x.finish();
}

void run(const CholeskyPlan& plan, const Tensor& self, const Tensor& out, const Tensor& info) {
  const Matrices factor = Matrices::result(out, self, plan.check_errors);
  const LapackIntegers status(info);
  std::int32_t* const codes = status.data();
  const std::int64_t n = factor.rows();
  const SmallFactors* const small = SmallFactors::find(self.dtype(), n, n);
  for_each_matrix(self.dtype(), factor.count(), factor.products(n) / 3, [&](Lapack& lapack, std::int64_t i) {
    factor.keep(i, triangle_of(plan.upper));
    if (small) {
      codes[i] = small->cholesky(plan.upper, n, factor[i]);
      return;
    }
    codes[i] = factor_cholesky(lapack, plan.upper, n, factor[i]);
    if (lapack.has_threads()) factor.keep(i, triangle_of(plan.upper));
    // OpenBLAS takes NaN for a positive number.
    for (std::int32_t row = 0; row < n && codes[i] == 0; ++row) {
      if (std::isnan(factor.real(i, row, row))) codes[i] = row + 1;
    }
  });
  if (plan.check_errors) status.check("linalg.cholesky");
  factor.finish();
  status.finish();
}

void run(const CholeskyInversePlan& plan, const Tensor& self, const Tensor& out) {
  const Matrices inverse = Matrices::result(out, self, /*may_refuse=*/true);
  std::vector<std::int32_t> codes(inverse.count());
  const std::int64_t n = inverse.rows();
  for_each_matrix(self.dtype(), inverse.count(), inverse.products(n), [&](Lapack& lapack, std::int64_t i) {
    if (self.dtype() == ScalarType::Complex64) make_diagonal_real<float>(inverse[i], n, plan.upper);
    if (self.dtype() == ScalarType::Complex128) make_diagonal_real<double>(inverse[i], n, plan.upper);
    // OpenBLAS overlooks some zeros.
    for (std::int32_t row = 0; row < n && codes[i] == 0; ++row)
      codes[i] = inverse.real(i, row, row) == 0 ? row + 1 : 0;
    if (codes[i] != 0 || spread_diagonal_nan(inverse, i, inverse, i)) return;
    if (!invert_small_cholesky(self.dtype(), plan.upper, n, inverse[i]))
      codes[i] = lapack.call(Routine::Potri, {plan.upper ? 'U' : 'L', n, inverse[i], n});
    inverse.mirror(i, triangle_of(plan.upper));
  });
  check_lapack_info(codes.data(), std::ssize(codes), "cholesky_inverse", self.dim() > 2);
  inverse.finish();
}

void run(const TriangularSolvePlan& plan, const Tensor& self, const Tensor& b, const Tensor& out) {
  const bool transposes = !is_column_major(self);  // A contiguous one then needs no copy.
  const Matrices a = Matrices::reading(transposes ? transposed_view(self) : self);
  const Matrices x = Matrices::result(out, b);
  const std::int64_t n = a.rows();
  const std::int64_t sides = plan.left ? x.columns() : x.rows();
  const SmallFactors* const small = SmallFactors::find(out.dtype(), n, sides);
  for_each_matrix(out.dtype(), x.count(), x.products(n) / 2, [&](Lapack& lapack, std::int64_t i) {
    const std::byte* const triangle = a[a.position_beside(x, i)];
    if (small) {
      // On the right, the transposed system.
      small->solve_triangular({.upper = plan.upper == plan.left,
                               .transposes = transposes == plan.left,
                               .unitriangular = plan.unitriangular,
                               .sides_are_rows = !plan.left},
                              n, sides, triangle, x[i]);
      return;
    }
    lapack.share(0, sides, a.products(1) / 2, [&](Lapack& part, std::int64_t from, std::int64_t to) {
      part.call(Routine::Trsm, {plan.left ? 'L' : 'R', plan.upper != transposes ? 'U' : 'L',
                                transposes ? 'T' : 'N', plan.unitriangular ? 'U' : 'N',
                                plan.left ? n : to - from, plan.left ? to - from : n, part.one(), triangle, n,
                                plan.left ? x.element(i, 0, from) : x.element(i, from, 0), x.rows()});
    });
  });
  x.finish();
}

void run(const LdlPlan& plan, const Tensor& self, const Tensor& factors, const Tensor& pivots,
         const Tensor& info) {
  const Matrices ld = Matrices::result(factors, self, /*may_refuse=*/true);
  const LapackIntegers swaps(pivots);
  const LapackIntegers status(info);
  std::int32_t* const rows = swaps.data();
  std::int32_t* const codes = status.data();
  const std::int64_t n = ld.rows();
  // With NaN, LAPACK's search for a pivot can end outside the matrix.
  ld.check_finite("self", Triangle::Lower);
  for_each_matrix(self.dtype(), ld.count(), ld.products(n) / 3, [&](Lapack& lapack, std::int64_t i) {
    ld.keep(i, Triangle::Lower);
    codes[i] = lapack.call(plan.hermitian ? Routine::Hetrf : Routine::Sytrf,
                           {'L', n, ld[i], n, rows + i * n, Lapack::work()});
  });
  if (plan.check_errors) status.check("linalg.ldl_factor");
  ld.finish();
  swaps.finish();
  status.finish();
}

void run(const LdlSolvePlan& plan, const Tensor& factors, const Tensor& pivots, const Tensor& b,
         const Tensor& out) {
  const Tensor swaps = checked_ldl_pivots(pivots);
  const Matrices ld = Matrices::reading(factors);
  const Matrices x = Matrices::result(out, b);
  const std::int64_t n = ld.rows();
  for_each_matrix(out.dtype(), x.count(), x.products(n), [&](Lapack& lapack, std::int64_t i) {
    const std::int64_t own = ld.position_beside(x, i);
    if (spread_diagonal_nan(ld, own, x, i)) return;
    // LAPACK rearranges the factors while it works, so each call gets a copy, with its workspace behind it.
    std::byte* const copy = lapack.reals(2 * (n + 1) * n);
    std::byte* const work = std::copy(ld[own], ld[own + 1], copy);
    lapack.call(plan.hermitian ? Routine::Hetrs2 : Routine::Sytrs2,
                {'L', n, x.columns(), copy, n, swaps.data<std::int32_t>() + own * n, x[i], n, work});
  });
  x.finish();
}

}  // namespace opyard::kernels::cpu
