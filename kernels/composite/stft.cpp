// The short-time Fourier transform, its inverse, and the Kaiser window.

#include <algorithm>
#include <cmath>

#include <aten/kernels/stft.h>
#include <opyard/aten/ops/_fft_c2c.h>
#include <opyard/aten/ops/_fft_c2r.h>
#include <opyard/aten/ops/_fft_r2c.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/full.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/pad.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/rsub.h>
#include <opyard/aten/ops/special_i0e.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unfold.h>
#include <opyard/aten/ops/unfold_backward.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view_as_real.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/factories.h"
#include "kernels/plans/fft.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

bool has_complex_dtype(const Tensor& tensor) { return dtypes::complex.contains(tensor.dtype()); }

/// How a signal is cut into frames.
struct StftFraming {
  StftFraming(std::int64_t n_fft, std::optional<std::int64_t> hop_length,
              std::optional<std::int64_t> win_length, OptionalTensor window)
      : size(n_fft), hop(hop_length.value_or(n_fft / 4)), width(win_length.value_or(n_fft)) {
    OPYARD_CHECK(size > 0 && hop > 0, "'n_fft' and 'hop_length' must be positive, not {} and {}", size, hop);
    OPYARD_CHECK(width > 0 && width <= size, "'win_length' must be from 1 to 'n_fft', {}, not {}", size,
                 width);
    if (window) check_shape("window", *window, {width});
  }

  /// Pads the last dimension by as much as a frame is longer than the window.
  Tensor centred(const Tensor& x) const {
    const std::int64_t gap = size - width;
    return gap == 0 ? x : opyard::constant_pad_nd(x, {gap / 2, gap - gap / 2}, 0);
  }

  /// The window as a whole frame. By default it is flat, in the precision of `self`.
  Tensor weights(OptionalTensor window, const Tensor& self) const {
    const bool is_precise = self.dtype() == ScalarType::Float64 || self.dtype() == ScalarType::Complex128;
    const ScalarType dtype = is_precise ? ScalarType::Float64 : ScalarType::Float32;
    return centred(window ? *window : opyard::ones({width}, {.dtype = dtype, .device = self.device()}));
  }

  /// The sum of the frames in the last two dimensions, each in its place.
  Tensor overlapped(const Tensor& frames) const {
    Dims sizes(frames.sizes());
    sizes.resize(sizes.size() - 1);
    sizes[sizes.size() - 1] = checked_sum(size, hop, frames.size(-2) - 1);
    return opyard::unfold_backward(frames, sizes, frames.dim() - 2, size, hop);
  }

  std::int64_t size;
  std::int64_t hop;
  std::int64_t width;
};

void check_stft_signal(const Tensor& self) {
  check_dtype("self", self.dtype(), wide_floats | dtypes::complex);
  OPYARD_CHECK(self.dim() == 1 || self.dim() == 2, "'self' must have shape [time] or [batch, time], not {}",
               self.sizes());
}

}  // namespace

Tensor stft(const Tensor& self, std::int64_t n_fft, std::optional<std::int64_t> hop_length,
            std::optional<std::int64_t> win_length, OptionalTensor window, bool normalized,
            std::optional<bool> onesided, std::optional<bool> return_complex,
            std::optional<bool> align_to_window) {
  check_stft_signal(self);
  const StftFraming framing(n_fft, hop_length, win_length, window);
  const bool is_complex = has_complex_dtype(self) || (window && has_complex_dtype(*window));
  OPYARD_CHECK(is_complex || return_complex.has_value(), "a real signal needs 'return_complex'. Give true.");
  OPYARD_CHECK(!is_complex || onesided != true, "a complex signal or window has no 'onesided' transform");
  OPYARD_CHECK(n_fft <= self.size(-1), "'n_fft' is {}, but 'self' has only {} points", n_fft, self.size(-1));

  Tensor frames =
      opyard::unfold(align_to_window == true ? framing.centred(self) : self, -1, n_fft, framing.hop);
  if (window || framing.width < n_fft) frames = frames * framing.weights(window, self);
  const auto normalization =
      static_cast<std::int64_t>(normalized ? FftNormalization::ByRootN : FftNormalization::None);
  const Tensor spectra = is_complex
                             ? opyard::_fft_c2c(frames, {self.dim()}, normalization, /*forward=*/true)
                             : opyard::_fft_r2c(frames, {self.dim()}, normalization, onesided.value_or(true));
  const Tensor result = opyard::transpose(spectra, -2, -1);
  return return_complex.value_or(true) ? result : opyard::view_as_real(result);
}

Tensor stft_centred(const Tensor& self, std::int64_t n_fft, std::optional<std::int64_t> hop_length,
                    std::optional<std::int64_t> win_length, OptionalTensor window, bool center,
                    std::string_view pad_mode, bool normalized, std::optional<bool> onesided,
                    std::optional<bool> return_complex, std::optional<bool> align_to_window) {
  check_stft_signal(self);
  OPYARD_CHECK(n_fft > 0, "'n_fft' must be positive, not {}", n_fft);
  OPYARD_CHECK(!center || !align_to_window.has_value(), "with 'center', 'align_to_window' must be None");
  const auto padded = [&](const Tensor& x) {
    return opyard::squeeze(opyard::pad(opyard::unsqueeze(x, 0), {n_fft / 2, n_fft / 2}, pad_mode), 0);
  };
  // Not every mode has a gradient in complex numbers.
  const Tensor signal = !center ? self
                        : has_complex_dtype(self)
                            ? opyard::complex(padded(opyard::real(self)), padded(opyard::imag(self)))
                            : padded(self);
  return stft(signal, n_fft, hop_length, win_length, window, normalized, onesided, return_complex,
              align_to_window);
}

Tensor istft(const Tensor& self, std::int64_t n_fft, std::optional<std::int64_t> hop_length,
             std::optional<std::int64_t> win_length, OptionalTensor window, bool center, bool normalized,
             std::optional<bool> onesided, std::optional<std::int64_t> length, bool return_complex) {
  const StftFraming framing(n_fft, hop_length, win_length, window);
  OPYARD_CHECK((self.dim() == 2 || self.dim() == 3) && self.numel() > 0,
               "'self' must have shape [frequencies, frames] or [batch, frequencies, frames], and some "
               "elements, not {}",
               self.sizes());
  const bool is_onesided = onesided.value_or(self.size(-2) != n_fft);
  const std::int64_t bins = is_onesided ? n_fft / 2 + 1 : n_fft;
  OPYARD_CHECK(self.size(-2) == bins, "'self' must have {} frequencies, for an 'n_fft' of {}, not {}", bins,
               n_fft, self.size(-2));
  OPYARD_CHECK(framing.hop <= framing.width, "'hop_length' is {}, which leaves gaps between windows of {}",
               framing.hop, framing.width);
  OPYARD_CHECK(!return_complex || !is_onesided,
               "a onesided transform is of a real signal, but 'return_complex' is true");
  OPYARD_CHECK(return_complex || !window || !has_complex_dtype(*window),
               "a complex 'window' needs 'return_complex'");
  OPYARD_CHECK(length.value_or(0) >= 0, "'length' is {}, but cannot be negative", *length);

  const Tensor spectra = opyard::transpose(self, -2, -1);
  const auto normalization =
      static_cast<std::int64_t>(normalized ? FftNormalization::ByRootN : FftNormalization::ByN);
  const Tensor frames = return_complex
                            ? opyard::_fft_c2c(spectra, {self.dim() - 1}, normalization, /*forward=*/false)
                            : opyard::_fft_c2r(spectra, {self.dim() - 1}, normalization, n_fft);
  const Tensor weights = framing.weights(window, self);
  const Tensor sums = framing.overlapped(frames * weights);
  const std::int64_t start = center ? n_fft / 2 : 0;
  const std::int64_t wanted = length.value_or(sums.size(-1) - 2 * start);
  const std::int64_t covered = std::min(wanted, sums.size(-1) - start);
  const Tensor envelope = opyard::narrow(
      framing.overlapped(opyard::expand(weights * weights, {self.size(-1), n_fft})), 0, start, covered);
  if (covered > 0 && self.device().type() != DeviceType::Meta) {
    OPYARD_CHECK(
        !opyard::item(opyard::any(opyard::abs(opyard::detach(envelope)) < 1e-11)).to_bool(),
        "the windows are 0 at some point of the signal, which is then lost. Try 'center', or a smaller "
        "'hop_length'.");
  }
  const Tensor signal = opyard::narrow(sums, -1, start, covered) / envelope;
  return covered == wanted ? signal : opyard::constant_pad_nd(signal, {0, wanted - covered}, 0);
}

Tensor kaiser_window_beta(std::int64_t window_length, bool periodic, double beta,
                          std::optional<ScalarType> dtype, std::optional<Layout> layout,
                          std::optional<Device> device, std::optional<bool> pin_memory) {
  OPYARD_CHECK(window_length >= 0, "'window_length' is {}, but cannot be negative", window_length);
  const TensorSpec spec = Factory{dtype, layout, device, pin_memory}.spec({window_length});
  check_dtype("dtype", spec.dtype, dtypes::floating);
  const TensorOptions options{.dtype = computed_dtype(spec.dtype), .device = spec.device};
  if (window_length < 2) return as(opyard::ones({window_length}, options), spec.dtype);
  const auto span = static_cast<double>(periodic ? window_length : window_length - 1);
  const double peak = std::abs(beta);
  const Tensor steps = opyard::arange(window_length, options);
  const Tensor x = opyard::sqrt(steps * opyard::rsub(steps, span)) * (2 * peak / span);
  // The scaled function does not overflow for a large `beta`.
  const Tensor ratio = opyard::special_i0e(x) / opyard::special_i0e(opyard::full({}, peak, options));
  return as(ratio * opyard::exp(x - peak), spec.dtype);
}

Tensor kaiser_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                              std::optional<Layout> layout, std::optional<Device> device,
                              std::optional<bool> pin_memory) {
  return kaiser_window_beta(window_length, periodic, 12, dtype, layout, device, pin_memory);
}

Tensor kaiser_window(std::int64_t window_length, std::optional<ScalarType> dtype,
                     std::optional<Layout> layout, std::optional<Device> device,
                     std::optional<bool> pin_memory) {
  return kaiser_window_periodic(window_length, true, dtype, layout, device, pin_memory);
}

}  // namespace opyard::kernels::composite
