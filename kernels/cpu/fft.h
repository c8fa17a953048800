#pragma once

// What the fill of the Fourier transforms shares with its loops, which are compiled for each instruction set.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/plans/fft.h"

namespace opyard::kernels::cpu {

/// A transform of each line along one dimension. `out` may be `in`, and has its shape in the other
/// dimensions. The real one of the two, if any, has as many points as the transform.
struct FftPass {
  FftKind kind;
  bool is_inverse;
  std::int64_t dim;
  double scale;
  const Tensor& in;
  const Tensor& out;
};

void transform_lines(const FftPass& pass);

/// Goes through the lines of a pass in row-major order.
class FftLineCursor {
 public:
  FftLineCursor(const FftPass& pass, std::int64_t line);

  void advance();

  // Where the line starts, in elements.
  std::int64_t in = 0;
  std::int64_t out = 0;

 private:
  // Innermost first.
  Dims sizes_;
  Dims index_;
  Dims in_strides_;
  Dims out_strides_;
};

/// The powers of `exp(-2 pi i / n)`, or of its inverse. Each is a product from two tables of about `sqrt(n)`.
class RootsOfUnity {
 public:
  RootsOfUnity(std::int64_t n, bool is_inverse);

  /// `power` is from 0 to below `n`.
  std::complex<double> operator()(std::int64_t power) const {
    const std::complex<double> a = coarse_[power >> shift_];
    const std::complex<double> b = fine_[power & ((std::int64_t{1} << shift_) - 1)];
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }

 private:
  int shift_;
  std::vector<std::complex<double>> coarse_;
  std::vector<std::complex<double>> fine_;
};

/// No working length has a larger prime factor.
inline constexpr std::int64_t max_fft_prime = 40;

/// The largest divisor of `n` with no prime factor above 5.
std::int64_t five_smooth_part(std::int64_t n);

/// `n`, if its butterflies are quick. Otherwise, the length of the convolution of Bluestein's algorithm.
std::int64_t working_fft_length(std::int64_t n);

/// The largest divisor of `n` that is at most its root.
std::int64_t middle_divisor(std::int64_t n);

/// What is worked out once for a length and a direction.
struct FftTables {
  virtual ~FftTables() = default;

  std::int64_t bytes = 0;
};

using FftTablesMaker = std::shared_ptr<const FftTables> (*)(std::int64_t n, bool is_inverse);

/// What `make` gives, from this thread's cache if it is there. No other thread may use it, since KISS FFT
/// keeps scratch memory in a plan.
std::shared_ptr<const FftTables> cached_fft_tables(FftTablesMaker make, std::int64_t n, bool is_inverse);

}  // namespace opyard::kernels::cpu
