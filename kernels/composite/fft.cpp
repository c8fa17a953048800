// The transforms of `torch.fft`. Each resizes its input and calls one of the three kernels.

#include "kernels/plans/fft.h"

#include <aten/kernels/fft.h>
#include <opyard/aten/ops/_fft_c2c.h>
#include <opyard/aten/ops/_fft_c2r.h>
#include <opyard/aten/ops/_fft_r2c.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/roll.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/factories.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

using FftNorm = std::optional<std::string_view>;

/// The dimensions to transform, and the number of points along each, or -1 for what `self` has.
struct FftAxes {
  FftAxes(const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim)
      : dims(checked_fft_dims(self, {dim})), points(1, n.value_or(-1)) {
    OPYARD_CHECK(n.value_or(1) > 0, "'n' must be positive, not {}", *n);
  }

  FftAxes(const Tensor& self, std::optional<IntList> s, std::optional<IntList> dim) {
    if (dim) {
      dims = checked_fft_dims(self, *dim);
    } else {
      const std::int64_t count = s ? std::ssize(*s) : self.dim();
      OPYARD_CHECK(count <= self.dim(), "'s' has {} sizes, but 'self' has shape {}", count, self.sizes());
      for (std::int64_t each = self.dim() - count; each < self.dim(); ++each) dims.push_back(each);
    }
    points = s ? Dims(*s) : Dims(dims.size(), -1);
    OPYARD_CHECK(points.size() == dims.size(), "'s' is {}, but must have a size for each of 'dim', {}",
                 IntList(points), IntList(dims));
    for (const std::int64_t size : points)
      OPYARD_CHECK(size > 0 || size == -1, "each of 's' must be positive, or -1, not {}", size);
  }

  /// `self` in a dtype that the kernels take, cut or padded with zeros.
  Tensor fitted(const Tensor& self) const {
    check_dtype("self", self.dtype(), dtypes::integral | ScalarType::Bool | wide_floats | dtypes::complex);
    const bool is_whole = !is_floating_point(self.dtype()) && !dtypes::complex.contains(self.dtype());
    Tensor x = is_whole ? as(self, ScalarType::Float32) : self;
    std::vector<std::int64_t> padding;
    for (std::size_t i = 0; i < dims.size(); ++i) {
      if (points[i] == -1) continue;
      const std::int64_t lack = points[i] - x.size(dims[i]);
      if (lack < 0) x = opyard::narrow(x, dims[i], 0, points[i]);
      if (lack <= 0) continue;
      padding.resize(2 * x.dim());
      padding[2 * (x.dim() - dims[i]) - 1] = lack;
    }
    return padding.empty() ? x : opyard::constant_pad_nd(x, padding, 0);
  }

  Dims dims;
  Dims points;
};

std::int64_t fft_normalization(FftNorm norm, bool forward) {
  const std::string_view name = norm.value_or("backward");
  OPYARD_CHECK(name == "backward" || name == "forward" || name == "ortho",
               R"('norm' must be "backward", "forward" or "ortho", not "{}")", name);
  return static_cast<std::int64_t>(name == "ortho"                  ? FftNormalization::ByRootN
                                   : (name == "forward") == forward ? FftNormalization::ByN
                                                                    : FftNormalization::None);
}

/// For real numbers, the inverse transform is the conjugate of the forward one.
Tensor fft_of_reals(const Tensor& self, const FftAxes& axes, FftNorm norm, bool forward,
                    bool onesided = true) {
  OPYARD_CHECK(!dtypes::complex.contains(self.dtype()), "'self' must be real, not {}", self.dtype());
  const std::int64_t normalization = fft_normalization(norm, forward);
  const Tensor spectrum = opyard::_fft_r2c(axes.fitted(self), axes.dims, normalization, onesided);
  return forward ? spectrum : opyard::conj(spectrum);
}

Tensor fft_complex_input(const Tensor& x) {
  if (dtypes::complex.contains(x.dtype())) return x;
  return as(x, x.dtype() == ScalarType::Float64 ? ScalarType::Complex128 : ScalarType::Complex64);
}

Tensor fft_of_any(const Tensor& self, const FftAxes& axes, FftNorm norm, bool forward) {
  if (!dtypes::complex.contains(self.dtype()) && !axes.dims.empty())
    return fft_of_reals(self, axes, norm, forward, /*onesided=*/false);
  const std::int64_t normalization = fft_normalization(norm, forward);
  return opyard::_fft_c2c(fft_complex_input(axes.fitted(self)), axes.dims, normalization, forward);
}

Tensor fft_to_reals(const Tensor& self, FftAxes axes, FftNorm norm, bool forward) {
  OPYARD_CHECK(!axes.dims.empty(), "it needs a dimension to transform");
  const std::int64_t normalization = fft_normalization(norm, forward);
  const std::size_t last = axes.dims.size() - 1;
  const std::int64_t bins = self.size(axes.dims[last]);
  OPYARD_CHECK(axes.points[last] > 0 || bins > 1,
               "'self' has {} frequencies, which leave no points. Give the number of points.", bins);
  const std::int64_t n = axes.points[last] > 0 ? axes.points[last] : checked_sum(-2, 2, bins);
  axes.points[last] = n / 2 + 1;
  const Tensor side = fft_complex_input(axes.fitted(self));
  return opyard::_fft_c2r(forward ? opyard::conj(side) : side, axes.dims, normalization, n);
}

/// Rolls each dimension by half its size, which is rounded up for the inverse.
Tensor fft_shifted(const Tensor& self, std::optional<IntList> dim, bool is_inverse) {
  const Dims dims = FftAxes(self, std::nullopt, dim).dims;
  Dims shifts;
  for (const std::int64_t each : dims)
    shifts.push_back(self.size(each) / 2 + (is_inverse ? self.size(each) % 2 : 0));
  return dims.empty() ? opyard::clone(self) : opyard::roll(self, shifts, dims);
}

/// The frequencies of `n` points: `rising` from 0 up, and then `negative` that end below 0.
Tensor fft_frequencies(const Factory& factory, std::int64_t n, double d, std::int64_t rising,
                       std::int64_t negative) {
  OPYARD_CHECK(n >= 0, "'n' is {}, but cannot be negative", n);
  const TensorSpec spec = factory.spec({rising + negative});
  check_dtype("dtype", spec.dtype, dtypes::floating | dtypes::complex);
  const bool is_precise = spec.dtype == ScalarType::Float64 || spec.dtype == ScalarType::Complex128;
  const TensorOptions options{.dtype = is_precise ? ScalarType::Float64 : ScalarType::Float32,
                              .device = spec.device};
  Tensor steps = opyard::arange(rising, options);
  if (negative > 0) steps = opyard::cat({steps, opyard::arange(-negative, 0, options)});
  return as(steps *= 1 / (static_cast<double>(n) * d), spec.dtype);
}

}  // namespace

Tensor fft_fft(const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim, FftNorm norm) {
  return fft_of_any(self, {self, n, dim}, norm, /*forward=*/true);
}

Tensor fft_ifft(const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim, FftNorm norm) {
  return fft_of_any(self, {self, n, dim}, norm, /*forward=*/false);
}

Tensor fft_rfft(const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim, FftNorm norm) {
  return fft_of_reals(self, {self, n, dim}, norm, /*forward=*/true);
}

Tensor fft_irfft(const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim, FftNorm norm) {
  return fft_to_reals(self, {self, n, dim}, norm, /*forward=*/false);
}

Tensor fft_hfft(const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim, FftNorm norm) {
  return fft_to_reals(self, {self, n, dim}, norm, /*forward=*/true);
}

Tensor fft_ihfft(const Tensor& self, std::optional<std::int64_t> n, std::int64_t dim, FftNorm norm) {
  return fft_of_reals(self, {self, n, dim}, norm, /*forward=*/false);
}

Tensor fft_fft2(const Tensor& self, std::optional<IntList> s, IntList dim, FftNorm norm) {
  return fft_of_any(self, {self, s, dim}, norm, /*forward=*/true);
}

Tensor fft_ifft2(const Tensor& self, std::optional<IntList> s, IntList dim, FftNorm norm) {
  return fft_of_any(self, {self, s, dim}, norm, /*forward=*/false);
}

Tensor fft_rfft2(const Tensor& self, std::optional<IntList> s, IntList dim, FftNorm norm) {
  return fft_of_reals(self, {self, s, dim}, norm, /*forward=*/true);
}

Tensor fft_irfft2(const Tensor& self, std::optional<IntList> s, IntList dim, FftNorm norm) {
  return fft_to_reals(self, {self, s, dim}, norm, /*forward=*/false);
}

Tensor fft_hfft2(const Tensor& self, std::optional<IntList> s, IntList dim, FftNorm norm) {
  return fft_to_reals(self, {self, s, dim}, norm, /*forward=*/true);
}

Tensor fft_ihfft2(const Tensor& self, std::optional<IntList> s, IntList dim, FftNorm norm) {
  return fft_of_reals(self, {self, s, dim}, norm, /*forward=*/false);
}

Tensor fft_fftn(const Tensor& self, std::optional<IntList> s, std::optional<IntList> dim, FftNorm norm) {
  return fft_of_any(self, {self, s, dim}, norm, /*forward=*/true);
}

Tensor fft_ifftn(const Tensor& self, std::optional<IntList> s, std::optional<IntList> dim, FftNorm norm) {
  return fft_of_any(self, {self, s, dim}, norm, /*forward=*/false);
}

Tensor fft_rfftn(const Tensor& self, std::optional<IntList> s, std::optional<IntList> dim, FftNorm norm) {
  return fft_of_reals(self, {self, s, dim}, norm, /*forward=*/true);
}

Tensor fft_irfftn(const Tensor& self, std::optional<IntList> s, std::optional<IntList> dim, FftNorm norm) {
  return fft_to_reals(self, {self, s, dim}, norm, /*forward=*/false);
}

Tensor fft_hfftn(const Tensor& self, std::optional<IntList> s, std::optional<IntList> dim, FftNorm norm) {
  return fft_to_reals(self, {self, s, dim}, norm, /*forward=*/true);
}

Tensor fft_ihfftn(const Tensor& self, std::optional<IntList> s, std::optional<IntList> dim, FftNorm norm) {
  return fft_of_reals(self, {self, s, dim}, norm, /*forward=*/false);
}

Tensor fft_fftshift(const Tensor& self, std::optional<IntList> dim) { return fft_shifted(self, dim, false); }

Tensor fft_ifftshift(const Tensor& self, std::optional<IntList> dim) { return fft_shifted(self, dim, true); }

Tensor fft_fftfreq(std::int64_t n, double d, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                   std::optional<Device> device, std::optional<bool> pin_memory) {
  return fft_frequencies({dtype, layout, device, pin_memory}, n, d, n - n / 2, n / 2);
}

Tensor fft_rfftfreq(std::int64_t n, double d, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                    std::optional<Device> device, std::optional<bool> pin_memory) {
  return fft_frequencies({dtype, layout, device, pin_memory}, n, d, n / 2 + 1, 0);
}

}  // namespace opyard::kernels::composite
