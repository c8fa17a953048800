#include "kernels/composite/sequences.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include <opyard/opyard.h>

#include "kernels/common/refuse.h"
#include "kernels/common/scalar_cast.h"
#include "kernels/common/shape_rules.h"
#include "kernels/composite/factories.h"

namespace opyard::kernels::composite {
namespace {

/// The 1-dim `result`, once it holds `value(i)`, an int64 or a double, at each index. Blocks keep the values
/// in the cache until they are converted.
template <class Function>
Tensor generated(Tensor result, const Function& value) {
  if (result.device().type() == DeviceType::Meta) return result;
  using T = decltype(value(0));
  constexpr std::int64_t block_size = 16384;
  for (std::int64_t start = 0; start < result.numel(); start += block_size) {
    const std::int64_t count = std::min(block_size, result.numel() - start);
    const Tensor block = make_tensor({count}, dtype_of<T>);
    T* const values = block.data<T>();
    for (std::int64_t i = 0; i < count; ++i) values[i] = value(start + i);
    opyard::copy_(make_view(result, {count}, {1}, start), block);
  }
  return result;
}

std::uint64_t wrapped(Scalar value) { return static_cast<std::uint64_t>(scalar_cast<std::int64_t>(value)); }

std::int64_t range_length(std::string_view op, Scalar start, Scalar end, Scalar step, bool exact) {
  const double first = start.to_double();
  const double last = end.to_double();
  const double stride = step.to_double();
  const bool rises = stride > 0;
  bool leads = (rises && last >= first) || (stride < 0 && last <= first);
  if (exact && leads) leads = rises ? end.to_int() >= start.to_int() : end.to_int() <= start.to_int();
  if (!leads || !std::isfinite(first) || !std::isfinite(last)) {
    refuse(op, "steps of {} do not lead from {} to {}", stride, first, last);
  }
  if (exact) {
    const std::uint64_t distance = rises ? wrapped(end) - wrapped(start) : wrapped(start) - wrapped(end);
    const std::uint64_t length =
        distance == 0 ? 0 : (distance - 1) / (rises ? wrapped(step) : -wrapped(step)) + 1;
    if (length <= std::numeric_limits<std::int64_t>::max()) return static_cast<std::int64_t>(length);
  } else if (const double length = std::ceil((last - first) / stride); length < 0x1p63) {
    return static_cast<std::int64_t>(length);
  }
  refuse(op, "the count of steps of {} from {} to {} overflows 64 bits", stride, first, last);
}

Tensor range(Factory factory, Scalar start, Scalar end, Scalar step) {
  const bool whole = !start.is_float() && !end.is_float() && !step.is_float();
  const ScalarType dtype = factory.dtype.value_or(whole ? ScalarType::Int64 : ScalarType::Float32);
  if (dtype == ScalarType::Bool) refuse(factory.op, "'dtype' must be that of numbers, not bool");
  factory.dtype = dtype;
  const Tensor result = factory.make({range_length(factory.op, start, end, step, whole)});
  if (is_floating_point(dtype)) {
    return generated(result, [first = start.to_double(), stride = step.to_double()](std::int64_t i) {
      return first + stride * static_cast<double>(i);
    });
  }
  check_fits(factory.op, "start", start, ScalarType::Int64);
  check_fits(factory.op, "step", step, ScalarType::Int64);
  return generated(result, [first = wrapped(start), stride = wrapped(step)](std::int64_t i) {
    return static_cast<std::int64_t>(first + stride * i);
  });
}

Tensor make_steps(const Factory& factory, std::int64_t steps) {
  if (steps < 0) refuse(factory.op, "'steps' cannot be negative, but is {}", steps);
  if (steps > 1 && factory.dtype == ScalarType::Bool)
    refuse(factory.op, "'dtype' must be that of numbers, not bool");
  return factory.make({steps});
}

/// Even steps between two ends, which are first converted to the dtype of the result. Each half counts from
/// its own end, so both ends are exact.
class Spacing {
 public:
  Spacing(std::string_view op, Scalar start, Scalar end, const Tensor& result)
      : start_(opyard::item(checked_element(op, "start", start, result.dtype())).to_double()),
        end_(opyard::item(checked_element(op, "end", end, result.dtype())).to_double()),
        count_(result.numel()),
        step_((end_ - start_) / static_cast<double>(count_ - 1)) {}

  double operator()(std::int64_t i) const {
    return i < count_ / 2 ? start_ + step_ * static_cast<double>(i)
                          : end_ - step_ * static_cast<double>(count_ - 1 - i);
  }

 private:
  double start_;
  double end_;
  std::int64_t count_;
  double step_;
};

enum class Triangle : std::uint8_t { Lower, Upper };

/// How many places of a matrix lie on and below a diagonal, which is from `-rows` to `columns`.
std::int64_t lower_count(std::int64_t rows, std::int64_t columns, std::int64_t offset) {
  const std::int64_t first = std::max<std::int64_t>(-offset, 0);
  const std::int64_t full = std::clamp(columns - offset, first, rows);
  // The rows from `first` up to `full` each have one place more than the last.
  const std::int64_t growing = full - first;
  return growing * (first + offset) + growing * (growing + 1) / 2 + (rows - full) * columns;
}

Tensor triangle_indices(Factory factory, std::int64_t rows, std::int64_t columns, std::int64_t offset,
                        Triangle kept) {
  const std::string_view op = factory.op;
  if (rows < 0 || columns < 0) refuse(op, "a matrix cannot have {} rows and {} columns", rows, columns);
  factory.dtype = factory.dtype.value_or(ScalarType::Int64);
  if (factory.dtype != ScalarType::Int64 && factory.dtype != ScalarType::Int32) {
    refuse(op, "'dtype' must be int32 or int64, not {}", to_string(*factory.dtype));
  }
  if (rows == 0 || columns == 0) return factory.make({2, 0});
  // With room for twice the matrix, no count below overflows.
  checked_sum(op, 0, checked_sum(op, rows, rows), checked_sum(op, columns, 1));
  const bool lower = kept == Triangle::Lower;
  const std::int64_t shift = std::clamp(offset, -rows, columns);
  // The upper triangle is the lower one of the transpose.
  // NOLINTNEXTLINE(readability-suspicious-call-argument)
  const std::int64_t count = lower ? lower_count(rows, columns, shift) : lower_count(columns, rows, -shift);
  Tensor result = factory.make({2, count});
  if (result.device().type() == DeviceType::Meta) return result;

  const Tensor host = make_tensor({2, count}, ScalarType::Int64);
  auto* const places = host.data<std::int64_t>();
  std::int64_t next = 0;
  for (std::int64_t row = lower ? std::max<std::int64_t>(-shift, 0) : 0; next < count; ++row) {
    const std::int64_t end = lower ? std::min(row + shift + 1, columns) : columns;
    for (std::int64_t column = lower ? 0 : std::max<std::int64_t>(row + shift, 0); column < end; ++column) {
      places[next] = row;
      places[count + next++] = column;
    }
  }
  opyard::copy_(result, host);
  return result;
}

// The shapes of windows, over a place that goes from 0 to 1.

double triangular(double place) { return 1 - std::abs(2 * place - 1); }

struct Cosines {
  double constant;
  double first;
  double second = 0;

  double operator()(double place) const {
    const double cosine = std::cos(2 * std::numbers::pi * place);
    return constant - first * cosine + second * (2 * cosine * cosine - 1);
  }
};

constexpr Cosines blackman{.constant = 0.42, .first = 0.5, .second = 0.08};
constexpr Cosines hamming{.constant = 0.54, .first = 0.46};
constexpr Cosines hann{.constant = 0.5, .first = 0.5};

template <class Shape>
Tensor window(const Factory& factory, std::int64_t length, bool periodic, Shape shape) {
  if (length < 0) refuse(factory.op, "'window_length' cannot be negative, but is {}", length);
  if (const ScalarType dtype = factory.dtype.value_or(ScalarType::Float32); !is_floating_point(dtype)) {
    refuse(factory.op, "'dtype' must be floating point, not {}", to_string(dtype));
  }
  const auto period = static_cast<double>(periodic ? length : length - 1);
  return generated(factory.make({length}), [&](std::int64_t i) {
    return length == 1 ? 1.0 : shape(static_cast<double>(i) / period);
  });
}

}  // namespace

Tensor arange(Scalar end, std::optional<ScalarType> dtype, std::optional<Layout> layout,
              std::optional<Device> device, std::optional<bool> pin_memory) {
  return range({"aten::arange", dtype, layout, device, pin_memory}, 0, end, 1);
}

Tensor arange_start(Scalar start, Scalar end, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                    std::optional<Device> device, std::optional<bool> pin_memory) {
  return range({"aten::arange.start", dtype, layout, device, pin_memory}, start, end, 1);
}

Tensor arange_step(Scalar start, Scalar end, Scalar step, std::optional<ScalarType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory) {
  return range({"aten::arange.start_step", dtype, layout, device, pin_memory}, start, end, step);
}

Tensor linspace(Scalar start, Scalar end, std::int64_t steps, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{"aten::linspace", dtype, layout, device, pin_memory};
  Tensor result = make_steps(factory, steps);
  if (steps <= 1) return steps == 0 ? result : filled(factory.op, result, "start", start);
  return generated(result, Spacing(factory.op, start, end, result));
}

Tensor logspace(Scalar start, Scalar end, std::int64_t steps, double base, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{"aten::logspace", dtype, layout, device, pin_memory};
  Tensor result = make_steps(factory, steps);
  if (steps == 0) return result;
  if (steps == 1) return filled(factory.op, result, "base ** start", std::pow(base, start.to_double()));
  const Spacing exponent(factory.op, start, end, result);
  return generated(result, [&](std::int64_t i) { return std::pow(base, exponent(i)); });
}

Tensor tril_indices(std::int64_t row, std::int64_t col, std::int64_t offset, std::optional<ScalarType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory) {
  return triangle_indices({"aten::tril_indices", dtype, layout, device, pin_memory}, row, col, offset,
                          Triangle::Lower);
}

Tensor triu_indices(std::int64_t row, std::int64_t col, std::int64_t offset, std::optional<ScalarType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory) {
  return triangle_indices({"aten::triu_indices", dtype, layout, device, pin_memory}, row, col, offset,
                          Triangle::Upper);
}

Tensor bartlett_window(std::int64_t window_length, std::optional<ScalarType> dtype,
                       std::optional<Layout> layout, std::optional<Device> device,
                       std::optional<bool> pin_memory) {
  return window({"aten::bartlett_window", dtype, layout, device, pin_memory}, window_length, true,
                triangular);
}

Tensor bartlett_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                                std::optional<Layout> layout, std::optional<Device> device,
                                std::optional<bool> pin_memory) {
  return window({"aten::bartlett_window.periodic", dtype, layout, device, pin_memory}, window_length,
                periodic, triangular);
}

Tensor blackman_window(std::int64_t window_length, std::optional<ScalarType> dtype,
                       std::optional<Layout> layout, std::optional<Device> device,
                       std::optional<bool> pin_memory) {
  return window({"aten::blackman_window", dtype, layout, device, pin_memory}, window_length, true, blackman);
}

Tensor blackman_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                                std::optional<Layout> layout, std::optional<Device> device,
                                std::optional<bool> pin_memory) {
  return window({"aten::blackman_window.periodic", dtype, layout, device, pin_memory}, window_length,
                periodic, blackman);
}

Tensor hamming_window(std::int64_t window_length, std::optional<ScalarType> dtype,
                      std::optional<Layout> layout, std::optional<Device> device,
                      std::optional<bool> pin_memory) {
  return window({"aten::hamming_window", dtype, layout, device, pin_memory}, window_length, true, hamming);
}

Tensor hamming_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                               std::optional<Layout> layout, std::optional<Device> device,
                               std::optional<bool> pin_memory) {
  return window({"aten::hamming_window.periodic", dtype, layout, device, pin_memory}, window_length, periodic,
                hamming);
}

Tensor hamming_window_alpha(std::int64_t window_length, bool periodic, double alpha,
                            std::optional<ScalarType> dtype, std::optional<Layout> layout,
                            std::optional<Device> device, std::optional<bool> pin_memory) {
  return window({"aten::hamming_window.periodic_alpha", dtype, layout, device, pin_memory}, window_length,
                periodic, Cosines{alpha, hamming.first});
}

Tensor hamming_window_alpha_beta(std::int64_t window_length, bool periodic, double alpha, double beta,
                                 std::optional<ScalarType> dtype, std::optional<Layout> layout,
                                 std::optional<Device> device, std::optional<bool> pin_memory) {
  return window({"aten::hamming_window.periodic_alpha_beta", dtype, layout, device, pin_memory},
                window_length, periodic, Cosines{alpha, beta});
}

Tensor hann_window(std::int64_t window_length, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                   std::optional<Device> device, std::optional<bool> pin_memory) {
  return window({"aten::hann_window", dtype, layout, device, pin_memory}, window_length, true, hann);
}

Tensor hann_window_periodic(std::int64_t window_length, bool periodic, std::optional<ScalarType> dtype,
                            std::optional<Layout> layout, std::optional<Device> device,
                            std::optional<bool> pin_memory) {
  return window({"aten::hann_window.periodic", dtype, layout, device, pin_memory}, window_length, periodic,
                hann);
}

}  // namespace opyard::kernels::composite
