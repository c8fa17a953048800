#pragma once

// The rules of ranges, indices and windows. Each checks the arguments, throwing ArgumentError, and describes
// the result as a Sequence. A backend supplies one function that fills any of those.

#include <cstdint>
#include <optional>
#include <utility>

#include "kernels/plans/factory.h"
#include "kernels/plans/sequence_formulas.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {

struct Sequence {
  Tensor result;    ///< Contiguous, and its elements are not set.
  Formula formula;  ///< Gives them in row-major order, before their conversion to the dtype.
};

Sequence range_rule(Factory factory, Scalar start, Scalar end, Scalar step);
Sequence linspace_rule(const Factory& factory, Scalar start, Scalar end, std::int64_t steps);
Sequence logspace_rule(const Factory& factory, Scalar start, Scalar end, std::int64_t steps, double base);
Sequence triangle_rule(Factory factory, std::int64_t rows, std::int64_t columns, std::int64_t offset,
                       Triangle kept);
/// With no `cosines` the window is triangular.
Sequence window_rule(const Factory& factory, std::int64_t length, bool periodic,
                     std::optional<formulas::CosineWindow> cosines);

/// The kernels of a backend whose `fill` sets the elements of a Sequence that has some.
template <void (*fill)(const Sequence& sequence)>
class Sequences {
  using Dtype = std::optional<ScalarType>;
  using Form = std::optional<Layout>;
  using Where = std::optional<Device>;
  using Pins = std::optional<bool>;

 public:
  static Tensor arange(Scalar end, Dtype dtype, Form layout, Where device, Pins pin_memory) {
    return run(range_rule({dtype, layout, device, pin_memory}, 0, end, 1));
  }
  static Tensor arange_start(Scalar start, Scalar end, Dtype dtype, Form layout, Where device,
                             Pins pin_memory) {
    return run(range_rule({dtype, layout, device, pin_memory}, start, end, 1));
  }
  static Tensor arange_step(Scalar start, Scalar end, Scalar step, Dtype dtype, Form layout, Where device,
                            Pins pin_memory) {
    return run(range_rule({dtype, layout, device, pin_memory}, start, end, step));
  }
  static Tensor linspace(Scalar start, Scalar end, std::int64_t steps, Dtype dtype, Form layout, Where device,
                         Pins pin_memory) {
    return run(linspace_rule({dtype, layout, device, pin_memory}, start, end, steps));
  }
  static Tensor logspace(Scalar start, Scalar end, std::int64_t steps, double base, Dtype dtype, Form layout,
                         Where device, Pins pin_memory) {
    return run(logspace_rule({dtype, layout, device, pin_memory}, start, end, steps, base));
  }

  static Tensor tril_indices(std::int64_t row, std::int64_t col, std::int64_t offset, Dtype dtype,
                             Form layout, Where device, Pins pin_memory) {
    return run(triangle_rule({dtype, layout, device, pin_memory}, row, col, offset, Triangle::Lower));
  }
  static Tensor triu_indices(std::int64_t row, std::int64_t col, std::int64_t offset, Dtype dtype,
                             Form layout, Where device, Pins pin_memory) {
    return run(triangle_rule({dtype, layout, device, pin_memory}, row, col, offset, Triangle::Upper));
  }

  static Tensor bartlett_window(std::int64_t length, Dtype dtype, Form layout, Where device,
                                Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, true, std::nullopt));
  }
  static Tensor bartlett_window_periodic(std::int64_t length, bool periodic, Dtype dtype, Form layout,
                                         Where device, Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, periodic, std::nullopt));
  }
  static Tensor blackman_window(std::int64_t length, Dtype dtype, Form layout, Where device,
                                Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, true, blackman));
  }
  static Tensor blackman_window_periodic(std::int64_t length, bool periodic, Dtype dtype, Form layout,
                                         Where device, Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, periodic, blackman));
  }
  static Tensor hann_window(std::int64_t length, Dtype dtype, Form layout, Where device, Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, true, hann));
  }
  static Tensor hann_window_periodic(std::int64_t length, bool periodic, Dtype dtype, Form layout,
                                     Where device, Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, periodic, hann));
  }
  static Tensor hamming_window(std::int64_t length, Dtype dtype, Form layout, Where device, Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, true, hamming));
  }
  static Tensor hamming_window_periodic(std::int64_t length, bool periodic, Dtype dtype, Form layout,
                                        Where device, Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, periodic, hamming));
  }
  static Tensor hamming_window_alpha(std::int64_t length, bool periodic, double alpha, Dtype dtype,
                                     Form layout, Where device, Pins pin_memory) {
    return run(
        window_rule({dtype, layout, device, pin_memory}, length, periodic, Cosines{alpha, hamming.first}));
  }
  static Tensor hamming_window_alpha_beta(std::int64_t length, bool periodic, double alpha, double beta,
                                          Dtype dtype, Form layout, Where device, Pins pin_memory) {
    return run(window_rule({dtype, layout, device, pin_memory}, length, periodic, Cosines{alpha, beta}));
  }

 private:
  using Cosines = formulas::CosineWindow;
  static constexpr Cosines blackman{.constant = 0.42, .first = 0.5, .second = 0.08};
  static constexpr Cosines hamming{.constant = 0.54, .first = 0.46};
  static constexpr Cosines hann{.constant = 0.5, .first = 0.5};

  static Tensor run(Sequence sequence) {
    if (sequence.result.numel() > 0) fill(sequence);
    return std::move(sequence.result);
  }
};

}  // namespace opyard::kernels
