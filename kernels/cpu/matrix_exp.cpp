// The matrix exponential, by scaling and squaring with Padé approximants: N. J. Higham, "The scaling and
// squaring method for the matrix exponential revisited", 2005.

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include <opyard/kernel/element.h>

#include "kernels/cpu/lapack.h"
#include "kernels/cpu/lapack_matrices.h"
#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {
namespace {

/// The largest 1-norms for which the approximants of degree 3, 5, 7 and 9 are exact to rounding.
constexpr double pade_reach_of_float[] = {0.42587, 1.8801, 3.9257};
constexpr double pade_reach_of_double[] = {0.014955, 0.25393, 0.95041, 2.0978};

/// Works on one matrix in place. A complex one is taken as twice as many real numbers.
template <class Real>
class MatrixExponential {
 public:
  MatrixExponential(Lapack& lapack, std::int64_t n, std::int64_t parts)
      : lapack_(&lapack), n_(n), parts_(parts), size_(n * n * parts) {}

  void apply(Real* a) const {
    const double norm = scaled_norm(a);
    if (!std::isfinite(norm)) {
      std::fill_n(a, size_, std::numeric_limits<Real>::quiet_NaN());
      return;
    }
    const std::span<const double> reach =
        sizeof(Real) == 4 ? std::span<const double>(pade_reach_of_float) : pade_reach_of_double;
    std::size_t choice = 0;
    while (choice + 1 < reach.size() && norm > reach[choice] * norm_scale) ++choice;
    const int squarings =
        norm > reach[choice] * norm_scale
            ? static_cast<int>(std::ceil(std::log2(norm) - std::log2(reach[choice] * norm_scale)))
            : 0;
    const double factor = std::ldexp(1.0, -squarings);
    for (std::int64_t i = 0; squarings > 0 && i < size_; ++i) a[i] = static_cast<Real>(a[i] * factor);

    Real* const room = reinterpret_cast<Real*>(lapack_->reals(5 * size_ + n_ * parts_));
    approximate(a, 3 + 2 * static_cast<int>(choice), room);
    Real* current = a;
    Real* other = room;
    for (int i = 0; i < squarings; ++i) {
      multiply(current, current, other);
      std::swap(current, other);
    }
    if (current != a) std::copy_n(current, size_, a);
  }

 private:
  /// Keeps the norm of finite numbers finite.
  static constexpr double norm_scale = 0x1p-32;

  /// At least the 1-norm, times `norm_scale`.
  double scaled_norm(const Real* a) const {
    double norm = 0;
    for (const Real* column = a; column != a + size_; column += n_ * parts_) {
      double sum = 0;
      for (std::int64_t i = 0; i < n_ * parts_; ++i) sum += std::abs(column[i]) * norm_scale;
      if (std::isnan(sum)) return sum;
      norm = std::max(norm, sum);
    }
    return norm;
  }

  void multiply(const Real* left, const Real* right, Real* product) const {
    static constexpr Real one[] = {1, 0};
    static constexpr Real zero[] = {0, 0};
    lapack_->call(Routine::Gemm, {'N', 'N', n_, n_, n_, one, left, n_, right, n_, zero, product, n_});
  }

  /// With `u` the odd terms of the numerator and `v` the even ones, the approximant is `(v + u) / (v - u)`.
  void approximate(Real* a, int degree, Real* room) const {
    double coefficients[10] = {1};
    for (int j = 0; j < degree; ++j)
      coefficients[j + 1] = coefficients[j] * (degree - j) / ((2 * degree - j) * (j + 1));
    Real* const even = room;
    Real* const odd = room + size_;  // Without a factor of `a`.
    Real* const square = room + 2 * size_;
    Real* const spare[] = {room + 3 * size_, room + 4 * size_};
    std::fill_n(room, 2 * size_, Real{0});
    for (std::int64_t i = 0; i < size_; i += (n_ + 1) * parts_) {
      even[i] = 1;
      odd[i] = static_cast<Real>(coefficients[1]);
    }
    multiply(a, a, square);
    const Real* power = square;
    for (int j = 2; j < degree; j += 2) {
      if (j > 2) {
        multiply(power, square, spare[j / 2 % 2]);
        power = spare[j / 2 % 2];
      }
      const auto of_even = static_cast<Real>(coefficients[j]);
      const auto of_odd = static_cast<Real>(coefficients[j + 1]);
      for (std::int64_t i = 0; i < size_; ++i) {
        even[i] += of_even * power[i];
        odd[i] += of_odd * power[i];
      }
    }
    Real* const u = square;
    multiply(a, odd, u);
    for (std::int64_t i = 0; i < size_; ++i) {
      a[i] = even[i] + u[i];
      even[i] -= u[i];
    }
    std::int32_t* const pivots = lapack_->integers(n_);
    lapack_->call(Routine::Getrf, {n_, n_, even, n_, pivots});
    lapack_->call(Routine::Getrs, {'N', n_, n_, even, n_, pivots, a, n_});
  }

  Lapack* lapack_;
  std::int64_t n_;
  std::int64_t parts_;
  std::int64_t size_;
};

}  // namespace

void run(const MatrixExpPlan& /*plan*/, const Tensor& self, const Tensor& out) {
  if (out.numel() == 0) return;
  // The exponential of a transpose is the transpose of the exponential, so rows serve as columns.
  const ScalarType dtype = computed_dtype(out.dtype());
  const std::int64_t n = out.size(-1);
  const std::int64_t parts = is_complex(dtype) ? 2 : 1;
  const Matrices a(dtype, batch_of(out), n, n);
  copy_converting(a.tensor(), transposed_view(self));
  for_each_matrix(dtype, a.count(), 6 * a.products(n), [&](Lapack& lapack, std::int64_t i) {
    if (real_dtype(dtype) == ScalarType::Float64) {
      MatrixExponential<double>(lapack, n, parts).apply(reinterpret_cast<double*>(a[i]));
    } else {
      MatrixExponential<float>(lapack, n, parts).apply(reinterpret_cast<float*>(a[i]));
    }
  });
  copy_converting(transposed_view(out), a.tensor());
}

}  // namespace opyard::kernels::cpu
