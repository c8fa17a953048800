#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "inspect/suite/suite.h"

namespace opyard::suite::fft_topic {
namespace {

using enum ScalarType;

/// The definition, at one frequency of the line that starts at `first`.
std::complex<double> fourier_sum(const Numbers& parts, bool is_real, std::int64_t first, std::int64_t n,
                                 std::int64_t frequency, bool forward) {
  std::complex<double> sum;
  for (std::int64_t i = first; i < first + n; ++i) {
    const double turns = static_cast<double>((i - first) * frequency % n) / static_cast<double>(n);
    const auto x =
        is_real ? std::complex<double>(parts[i]) : std::complex<double>(parts[2 * i], parts[2 * i + 1]);
    sum += x * std::polar(1.0, (forward ? -2 : 2) * std::numbers::pi * turns);
  }
  return sum;
}

double fourier_tolerance(const Tensor& x) { return part_dtype(x.dtype()) == Float32 ? 4e-6 : 1e-13; }

/// Compares the unitary transform of each row with the definition: at every frequency, or if that would take
/// long, at about a dozen. The inverse must then bring back every point.
void check_rows(Suite& suite, std::int64_t rows, std::int64_t n, ScalarType dtype, bool forward) {
  const Tensor x = uniform_tensor({rows, n}, dtype, -1, 1);
  const bool is_real = part_dtype(dtype) == dtype;
  const Tensor result = suite.run({is_real ? "_fft_r2c" : "_fft_c2c", {x, Shape{1}, 1, forward}})[0];
  const Numbers parts = elements(x);
  const Numbers found = elements(result);
  const std::int64_t bins = result.size(1);
  bool agrees = bins == (is_real && forward ? n / 2 + 1 : n);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t k = bins - 1; k >= 0; k -= n < 70 ? 1 : bins / 12 + 1) {
      const std::complex<double> wanted = fourier_sum(parts, is_real, row * n, n, k, is_real || forward);
      const std::complex<double> got(found[2 * (row * bins + k)], found[2 * (row * bins + k) + 1]);
      agrees = agrees && std::abs(got - wanted / std::sqrt(static_cast<double>(n))) < fourier_tolerance(x);
    }
  }
  const std::string what = " of " + std::to_string(n) + " points of " + std::string(to_string(dtype));
  suite.expect(agrees, "the transform" + what);
  const Numbers back = elements(suite.run(is_real ? Call{"_fft_c2r", {result, Shape{1}, 1, n}}
                                                  : Call{"_fft_c2c", {result, Shape{1}, 1, !forward}})[0]);
  for (std::size_t i = 0; i < parts.size(); ++i)
    agrees = agrees && std::abs(back[i] - parts[i]) < fourier_tolerance(x);
  suite.expect(agrees, "the inverse" + what);
}

void check_lengths(Suite& suite) {
  for (const ScalarType dtype : {Float32, Float64, Complex64, Complex128}) {
    // Each radix, primes for the convolution, and the longest lines of a lane.
    for (const std::int64_t n : {1, 2, 3, 8, 15, 22, 37, 41, 60, 82, 400, 2039, 2048})
      check_rows(suite, 11, n, dtype, n % 3 != 0);
    // Long lines, whose matrices are no whole number of vectors, and their convolutions.
    for (const std::int64_t n : {2053, 4106, 6930, 16384}) check_rows(suite, 2, n, dtype, n != 6930);
  }
}

/// Along several dimensions, the transform of one impulse is a product of waves.
void check_impulse(Suite& suite, const Shape& shape) {
  const Shape at{1, 2, 3};
  Numbers parts(2 * count_of(shape));
  parts[2 * position_of(at, shape)] = 1;
  Numbers waves;
  for_each_index(shape, [&](const Shape& index) {
    double turns = 0;
    for (std::size_t d = 0; d < 3; ++d)
      turns += static_cast<double>(index[d] * at[d]) / static_cast<double>(shape[d]);
    waves.push_back(std::cos(2 * std::numbers::pi * turns));
    waves.push_back(-std::sin(2 * std::numbers::pi * turns));
  });
  suite.check({"_fft_c2c", {tensor_of(parts, shape, Complex64), Shape{2, 0, 1}, 0, true}},
              {{Complex64, shape, waves}}, {.epsilons = 16, .scale = 1});
}

void check_edges(Suite& suite) {
  const Options near{.epsilons = 4, .scale = 1};
  const Numbers found = elements(
      suite.run({"fft_rfft", {tensor_of({1, 3, std::numeric_limits<double>::quiet_NaN(), 0}, {2, 2})}})[0]);
  suite.expect(found[0] == 4 && found[2] == -2 && std::isnan(found[4]), "NaN stays in its line");
  suite.check({"fft_irfft", {tensor_of({4, 9, -2, 9}, {2}, Complex64)}}, {{Float32, {2}, {1, 3}}}, near);
  suite.check({"fft_fft", {sample({0, 3}, Int64)}}, {{Complex64, {0, 3}}});
  suite.check({"fft_fftfreq", {5, 0.1}}, {{Float32, {5}, {0, 2, 4, -4, -2}}}, near);

  const Tensor x = sample({2, 3}, Float32);
  const Tensor z = uniform_tensor({2, 3}, Complex64, -1, 1);
  suite.refuses({"fft_fft", {sample({3}, Float16)}}, "float16");
  suite.refuses({"fft_fft", {sample({}, Float32)}}, "a dimension at least");
  suite.refuses({"fft_fft", {sample({2, 0}, Float32)}}, "no points");
  suite.refuses({"fft_fft", {x, 0}}, "'n' must be positive");
  suite.refuses({"fft_fft", {x, Value(), -1, "unit"}}, "'norm'");
  suite.refuses({"fft_fftn", {x, Shape{2}, Shape{0, 1}}}, "a size for each");
  suite.refuses({"fft_fftn", {x, Value(), Shape{0, -2}}}, "'dim'");
  suite.refuses({"fft_rfftn", {x, Value(), Shape{}}}, "a dimension at least");
  suite.refuses({"fft_irfft", {sample({1}, Float32)}}, "no points");
  suite.refuses({"_fft_c2r", {z, Shape{1}, 0, 6}}, "from 1 to 5");
  suite.refuses({"_fft_c2c", {z, Shape{1}, 3, true}}, "'normalization'");
  suite.refuses({"stft", {x, 4}, {{"return_complex", true}}}, "only 3 points");
  suite.refuses({"stft", {x, 2, 1}}, "'return_complex'");
  suite.refuses({"istft", {z, 8}}, "5 frequencies");
  suite.refuses({"istft", {z, 2, 3}}, "leaves gaps");
  suite.refuses_data({"istft", {z, 2, 2, 2, tensor_of({0, 1}, {2})}}, "the windows are 0");
}

void cases(Suite& suite) {
  suite.on_every_target([&] {
    check_lengths(suite);
    check_impulse(suite, {5, 6, 19});
  });
  check_rows(suite, 1, 100003, Float32, true);
  check_rows(suite, 1, 1 << 18, Complex64, false);
  check_rows(suite, 1001, 128, Float32, true);
  check_impulse(suite, {2100, 3, 4});
  check_impulse(suite, {2, 2100, 5});
  check_edges(suite);
}

const Topic topic("fft", cases);

}  // namespace
}  // namespace opyard::suite::fft_topic
