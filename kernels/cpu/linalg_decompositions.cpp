// QR, singular values, eigenvalues and least squares.

#include <algorithm>
#include <vector>

#include <aten/kernels/linalg_decompositions.h>

#include "kernels/cpu/lapack.h"
#include "kernels/cpu/lapack_blocks.h"
#include "kernels/cpu/lapack_matrices.h"
#include "kernels/cpu/small_factors.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {
namespace {

/// Like `for_each_matrix`, for an iteration that gives LAPACK's `info`.
void iterate_on_each(const Matrices& a, std::string_view task,
                     const std::function<std::int32_t(Lapack&, std::int64_t)>& body) {
  std::vector<std::int32_t> codes(a.count());
  for_each_matrix(a.tensor().dtype(), a.count(), 8 * a.products(std::min(a.rows(), a.columns())),
                  [&](Lapack& lapack, std::int64_t i) { codes[i] = body(lapack, i); });
  check_lapack_info(codes.data(), std::ssize(codes), task, a.tensor().dim() > 2);
}

void fill_identities(const Matrices& matrices) {
  set_all(matrices.tensor(), 0);
  for (std::int64_t index = 0; index < matrices.count(); ++index) {
    for (std::int64_t i = 0; i < matrices.rows(); ++i) matrices.set_one(index, i, i);
  }
}

/// For a real matrix, LAPACK gives the real parts of the eigenvalues and then the imaginary ones. Two
/// conjugate eigenvectors share two columns, which are the two parts of the first.
template <class Real>
void unpack_real_eigen(std::int64_t n, const std::byte* packed_values, const std::byte* packed_vectors,
                       std::byte* complex_values, std::byte* complex_vectors) {
  const auto* const parts = reinterpret_cast<const Real*>(packed_values);
  auto* const values = reinterpret_cast<Real*>(complex_values);
  for (std::int64_t j = 0; j < n; ++j) {
    const Real imaginary = parts[n + j];
    values[2 * j] = parts[j];
    values[2 * j + 1] = imaginary;
    if (complex_vectors == nullptr) continue;
    const Real* const first = reinterpret_cast<const Real*>(packed_vectors) + (imaginary < 0 ? j - 1 : j) * n;
    Real* const vector = reinterpret_cast<Real*>(complex_vectors) + 2 * j * n;
    for (std::int64_t i = 0; i < n; ++i) {
      vector[2 * i] = first[i];
      vector[2 * i + 1] = imaginary > 0 ? first[n + i] : imaginary < 0 ? -first[n + i] : 0;
    }
  }
}

/// `eigenvectors` may be null.
void fill_eigen(const Tensor& self, const Tensor& eigenvalues, const Tensor* eigenvectors) {
  const Matrices a = Matrices::copy_of(self);
  a.check_finite("self");
  const std::int64_t n = a.rows();
  const Matrices values = Matrices::result(column_view(eigenvalues), /*may_refuse=*/true);
  const bool has_vectors = eigenvectors != nullptr;
  const Matrices vectors = has_vectors ? Matrices::result(*eigenvectors, /*may_refuse=*/true) : values;
  const char job = has_vectors ? 'V' : 'N';
  const std::int64_t unused = 1;
  const auto unpack =
      self.dtype() == ScalarType::Float64 ? unpack_real_eigen<double> : unpack_real_eigen<float>;
  const bool is_real = !is_complex(self.dtype());
  const std::int64_t bytes = element_size(self.dtype());
  iterate_on_each(a, "linalg.eig", [&](Lapack& lapack, std::int64_t i) {
    if (!is_real) {
      return lapack.call(Routine::Geev, {'N', job, n, a[i], n, values[i], a[i], unused, vectors[i], n,
                                         Lapack::work(), lapack.reals(2 * n)});
    }
    std::byte* const parts = lapack.reals((has_vectors ? n + 3 : 3) * n);
    std::byte* const packed = parts + 2 * n * bytes;
    const std::int32_t info = lapack.call(Routine::Geev, {'N', job, n, a[i], n, parts, parts + n * bytes,
                                                          a[i], unused, packed, n, Lapack::work()});
    if (info == 0) unpack(n, parts, packed, values[i], has_vectors ? vectors[i] : nullptr);
    return info;
  });
  values.finish();
  if (has_vectors) vectors.finish();
}

/// One system of a batch. `x` starts with the right-hand sides, and has as many rows as the longer side of
/// `a`.
struct LeastSquares {
  std::int64_t m, n, columns;
  std::byte* a;
  std::byte* x;
  std::byte* singular_values;
  const void* rcond;
  std::int32_t* rank;

  std::int32_t solve(Lapack& lapack, LstsqDriver driver) const {
    const std::int64_t k = std::min(m, n);
    const std::int64_t lead = std::max(m, n);
    switch (driver) {
      case LstsqDriver::Gels:
        return lapack.call(Routine::Gels, {'N', m, n, columns, a, m, x, lead, Lapack::work()});
      case LstsqDriver::Gelsy: {
        std::int32_t* const order = lapack.integers(n);
        std::fill_n(order, n, 0);  // Any column may move.
        return lapack.call(Routine::Gelsy, {m, n, columns, a, m, x, lead, order, rcond, rank, Lapack::work(),
                                            lapack.if_complex(lapack.reals(2 * n))});
      }
      case LstsqDriver::Gelsd: {
        // LAPACK's bounds, for a tree of at most 16 levels whose leaves have at most 32 rows.
        const std::int64_t reals = 202 * k + 98 * columns + lead * (1 + columns) + 33 * 33;
        return lapack.call(Routine::Gelsd,
                           {m, n, columns, a, m, x, lead, singular_values, rcond, rank, Lapack::work(),
                            lapack.if_complex(lapack.reals(reals)), lapack.integers(59 * k)});
      }
      case LstsqDriver::Gelss: break;
    }
    return lapack.call(Routine::Gelss, {m, n, columns, a, m, x, lead, singular_values, rcond, rank,
                                        Lapack::work(), lapack.if_complex(lapack.reals(5 * k))});
  }
};

/// LAPACK leaves what it could not fit, rotated, in the rows below the solution.
template <class Real>
void fill_residuals(const Matrices& x, std::int64_t n, const Tensor& out) {
  const std::int64_t columns = out.size(-1);
  Real* const sums = out.data<Real>();
  for (std::int64_t i = 0; i < out.numel(); ++i) {
    const auto* number = reinterpret_cast<const Real*>(x.element(i / columns, n, i % columns));
    const auto* const end = reinterpret_cast<const Real*>(x.element(i / columns, x.rows(), i % columns));
    double sum = 0;
    for (; number != end; ++number) sum += static_cast<double>(*number) * *number;
    sums[i] = static_cast<Real>(sum);
  }
}

/// The ranks and singular values of the matrices of `self`, from those of the batch to which it was
/// broadcast.
void fill_ranks(const Tensor& self, const std::vector<std::int32_t>& ranks, const Matrices& values,
                const Tensor& rank_out, const Tensor& values_out) {
  set_all(rank_out, 0);
  set_all(values_out, 0);
  const std::int64_t bytes = values.rows() * element_size(values_out.dtype());
  for (std::int64_t i = 0; i < std::ssize(ranks); ++i) {
    const std::int64_t own = broadcast_position(batch_of(self), batch_of(values.tensor()), i);
    if (rank_out.numel() > 0) rank_out.data<std::int64_t>()[own] = ranks[i];
    if (values_out.numel() > 0)
      std::copy_n(values[i], bytes, static_cast<std::byte*>(values_out.raw_data()) + own * bytes);
  }
}

}  // namespace

void run(const GeqrfPlan& /*plan*/, const Tensor& self, const Tensor& reflectors, const Tensor& tau) {
  const Matrices a = Matrices::result(reflectors, self);
  const Matrices scales = Matrices::result(column_view(tau));
  for_each_matrix(self.dtype(), a.count(), a.products(scales.rows()), [&](Lapack& lapack, std::int64_t i) {
    factor_qr(lapack, a.rows(), a.columns(), a[i], scales[i]);
  });
  a.finish();
  scales.finish();
}

void run(const HouseholderPlan& /*plan*/, const Tensor& input, const Tensor& tau, const Tensor& out) {
  const Matrices q = Matrices::result(out, input);
  const Matrices scales = Matrices::reading(column_view(tau));
  for_each_matrix(out.dtype(), q.count(), q.products(scales.rows()), [&](Lapack& lapack, std::int64_t i) {
    if (!multiply_small_reflectors(out.dtype(), q.rows(), q.columns(), scales.rows(), q[i], scales[i]))
      multiply_reflectors(lapack, q.rows(), q.columns(), scales.rows(), q[i], scales[i]);
  });
  q.finish();
}

void run(const OrmqrPlan& plan, const Tensor& self, const Tensor& tau, const Tensor& other,
         const Tensor& out) {
  const std::int64_t k = tau.size(-1);
  const Matrices vectors = Matrices::copy_of(corner_view(self, self.size(-2), k));  // LAPACK writes to them.
  const Matrices scales = Matrices::reading(column_view(tau));
  const Matrices c = Matrices::result(out, other);
  const char form = !plan.transpose ? 'N' : is_complex(out.dtype()) ? 'C' : 'T';
  for_each_matrix(out.dtype(), k > 0 ? c.count() : 0, c.products(k), [&](Lapack& lapack, std::int64_t i) {
    lapack.call(Routine::Ormqr, {plan.left ? 'L' : 'R', form, c.rows(), c.columns(), k, vectors[i],
                                 vectors.rows(), scales[i], c[i], c.rows(), Lapack::work()});
  });
  c.finish();
}

void run(const SvdPlan& plan, const Tensor& input, const Tensor& left, const Tensor& values,
         const Tensor& right) {
  const Matrices a = Matrices::copy_of(input);
  a.check_finite("A");
  const Matrices s = Matrices::result(column_view(values), /*may_refuse=*/true);
  // LAPACK does not touch vectors that it is not asked for.
  const Matrices u = plan.compute_uv ? Matrices::result(left, /*may_refuse=*/true) : a;
  const Matrices vh = plan.compute_uv ? Matrices::result(right, /*may_refuse=*/true) : a;
  const std::int64_t m = a.rows();
  const std::int64_t n = a.columns();
  const std::int64_t k = s.rows();
  if (k == 0 && plan.full_matrices) {
    fill_identities(u);
    fill_identities(vh);
  }
  const char job = plan.full_matrices ? 'A' : plan.compute_uv ? 'S' : 'N';
  const bool needs_reals = is_complex(input.dtype());
  iterate_on_each(a, "linalg.svd", [&](Lapack& lapack, std::int64_t i) {
    const std::int64_t reals = plan.compute_uv ? k * std::max(5 * k + 7, 2 * (m + n) + 1) : 7 * k;
    return lapack.call(Routine::Gesdd,
                       {job, m, n, a[i], m, s[i], u[i], m, vh[i], vh.rows(), Lapack::work(),
                        lapack.if_complex(lapack.reals(needs_reals ? reals : 0)), lapack.integers(8 * k)});
  });
  s.finish();
  u.finish();
  vh.finish();
}

void run(const EighPlan& plan, const Tensor& input, const Tensor& eigenvalues, const Tensor& eigenvectors) {
  const Matrices a =
      plan.compute_v ? Matrices::result(eigenvectors, input, /*may_refuse=*/true) : Matrices::copy_of(input);
  a.check_finite("A", triangle_of(plan.upper));
  const Matrices values = Matrices::result(column_view(eigenvalues), /*may_refuse=*/true);
  const std::int64_t n = a.rows();
  const bool needs_reals = is_complex(input.dtype());
  iterate_on_each(a, "linalg.eigh", [&](Lapack& lapack, std::int64_t i) {
    const std::int64_t reals = needs_reals && plan.compute_v ? 1 + 5 * n + 2 * n * n : n;
    const std::int64_t integers = 3 + 5 * n;
    return lapack.call(Routine::Syevd, {plan.compute_v ? 'V' : 'N', plan.upper ? 'U' : 'L', n, a[i], n,
                                        values[i], Lapack::work(), lapack.if_complex(lapack.reals(reals)),
                                        lapack.if_complex(reals), lapack.integers(integers), integers});
  });
  values.finish();
  a.finish();
}

void run(const EigPlan& /*plan*/, const Tensor& self, const Tensor& eigenvalues, const Tensor& eigenvectors) {
  fill_eigen(self, eigenvalues, &eigenvectors);
}

void run(const EigenvaluesPlan& /*plan*/, const Tensor& self, const Tensor& out) {
  fill_eigen(self, out, nullptr);
}

std::tuple<Tensor, Tensor, Tensor, Tensor> least_squares(const Tensor& self, const Tensor& b,
                                                         std::optional<double> rcond,
                                                         std::optional<std::string_view> driver) {
  const LstsqPlan plan = plan_lstsq(self, b, rcond, driver);
  const Tensor sides = plan.has_vectors ? column_view(b) : b;
  const std::int64_t m = self.size(-2);
  const std::int64_t n = self.size(-1);
  const std::int64_t columns = sides.size(-1);
  const Matrices a(self.dtype(), plan.batch, m, n);
  if (a.count() > 0) copy_converting(a.tensor(), self);
  a.check_finite("self");
  // LAPACK finds no rank without a right-hand side.
  const Matrices x(self.dtype(), plan.batch, std::max(m, n), std::max<std::int64_t>(columns, 1));
  set_all(x.tensor(), 0);
  if (x.count() > 0 && sides.numel() > 0) copy_converting(corner_view(x.tensor(), m, columns), sides);

  const ScalarType real = real_dtype(self.dtype());
  const Matrices values(real, plan.batch, std::min(m, n), 1);
  std::vector<std::int32_t> ranks(a.count());
  const auto narrow_rcond = static_cast<float>(std::clamp(plan.rcond, -1.0, 1e38));
  const void* const cutoff =
      real == ScalarType::Float64 ? static_cast<const void*>(&plan.rcond) : &narrow_rcond;
  iterate_on_each(a, plan.driver == LstsqDriver::Gels ? "linalg.lstsq" : "linalg.svd",
                  [&](Lapack& lapack, std::int64_t i) {
                    const LeastSquares system{m, n, x.columns(), a[i], x[i], values[i], cutoff, &ranks[i]};
                    return system.solve(lapack, plan.driver);
                  });

  Tensor solution = plan.solution.allocate();
  if (solution.numel() > 0)
    copy_converting(plan.has_vectors ? column_view(solution) : solution, corner_view(x.tensor(), n, columns));
  const bool has_full_rank =
      plan.driver == LstsqDriver::Gels || std::ranges::count(ranks, n) == std::ssize(ranks);
  Tensor residuals = has_full_rank ? plan.residuals.allocate() : make_tensor({0}, real);
  if (residuals.numel() > 0)
    (real == ScalarType::Float64 ? fill_residuals<double> : fill_residuals<float>)(x, n, residuals);
  Tensor rank = plan.rank.allocate();
  Tensor singular_values = plan.singular_values.allocate();
  fill_ranks(self, ranks, values, rank, singular_values);
  return {std::move(solution), std::move(residuals), std::move(rank), std::move(singular_values)};
}

}  // namespace opyard::kernels::cpu
