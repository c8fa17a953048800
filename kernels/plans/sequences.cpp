#include "kernels/plans/sequences.h"

#include <limits>

#include <opyard/kernel/check.h>

#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels {
namespace {

std::uint64_t wrapped(Scalar value) { return static_cast<std::uint64_t>(scalar_cast<std::int64_t>(value)); }

std::int64_t range_length(Scalar start, Scalar end, Scalar step, bool exact) {
  const double first = start.to_double();
  const double last = end.to_double();
  const double stride = step.to_double();
  const bool rises = stride > 0;
  bool leads = (rises && last >= first) || (stride < 0 && last <= first);
  if (exact && leads) leads = rises ? end.to_int() >= start.to_int() : end.to_int() <= start.to_int();
  if (!leads || !std::isfinite(first) || !std::isfinite(last)) {
    OPYARD_FAIL("steps of {} do not lead from {} to {}", stride, first, last);
  }
  if (exact) {
    const std::uint64_t distance = rises ? wrapped(end) - wrapped(start) : wrapped(start) - wrapped(end);
    const std::uint64_t length =
        distance == 0 ? 0 : (distance - 1) / (rises ? wrapped(step) : -wrapped(step)) + 1;
    if (length <= std::numeric_limits<std::int64_t>::max()) return static_cast<std::int64_t>(length);
  } else if (const double length = std::ceil((last - first) / stride); length < 0x1p63) {
    return static_cast<std::int64_t>(length);
  }
  OPYARD_FAIL("the count of steps of {} from {} to {} overflows 64 bits", stride, first, last);
}

Tensor make_steps(const Factory& factory, std::int64_t steps) {
  if (steps < 0) OPYARD_FAIL("'steps' cannot be negative, but is {}", steps);
  if (steps > 1 && factory.dtype == ScalarType::Bool)
    OPYARD_FAIL("'dtype' must be that of numbers, not bool");
  return factory.make({steps});
}

/// `result` with `value` in each element, if it has any.
Sequence constant(const Tensor& result, std::string_view name, Scalar value) {
  if (result.numel() > 0) value = only_element(fill_element(name, value, result));
  if (value.is_float()) return {result, formulas::Constant<double>{value.to_double()}};
  return {result, formulas::Constant<std::int64_t>{value.to_int()}};
}

/// The ends are first converted to the dtype of the result.
formulas::Spacing spacing(Scalar start, Scalar end, const Tensor& result) {
  check_sign("start", start, result.dtype());
  check_sign("end", end, result.dtype());
  return {only_element(checked_element("start", start, result.dtype())).to_double(),
          only_element(checked_element("end", end, result.dtype())).to_double(), result.numel()};
}

}  // namespace

Sequence range_rule(Factory factory, Scalar start, Scalar end, Scalar step) {
  const bool whole = !start.is_float() && !end.is_float() && !step.is_float();
  const ScalarType dtype = factory.dtype.value_or(whole ? ScalarType::Int64 : ScalarType::Float32);
  OPYARD_CHECK(dtype != ScalarType::Bool, "'dtype' must be that of numbers, not bool");
  factory.dtype = dtype;
  const Tensor result = factory.make({range_length(start, end, step, whole)});
  const auto checked = [&](const auto& range) -> Sequence {
    if (result.numel() > 0) {
      check_fits("start", range(0), dtype);
      check_fits("end - step", range(result.numel() - 1), dtype);
    }
    return {result, range};
  };
  if (is_floating_point(dtype)) return checked(formulas::Range<double>{start.to_double(), step.to_double()});
  check_fits("start", start, ScalarType::Int64);
  check_fits("step", step, ScalarType::Int64);
  return checked(
      formulas::Range<std::int64_t>{scalar_cast<std::int64_t>(start), scalar_cast<std::int64_t>(step)});
}

Sequence linspace_rule(const Factory& factory, Scalar start, Scalar end, std::int64_t steps) {
  const Tensor result = make_steps(factory, steps);
  if (steps <= 1) return constant(result, "start", start);
  return {result, spacing(start, end, result)};
}

Sequence logspace_rule(const Factory& factory, Scalar start, Scalar end, std::int64_t steps, double base) {
  const Tensor result = make_steps(factory, steps);
  if (steps <= 1) return constant(result, "base ** start", std::pow(base, start.to_double()));
  return {result, formulas::Powers{base, spacing(start, end, result)}};
}

Sequence triangle_rule(Factory factory, std::int64_t rows, std::int64_t columns, std::int64_t offset,
                       Triangle kept) {
  if (rows < 0 || columns < 0) OPYARD_FAIL("a matrix cannot have {} rows and {} columns", rows, columns);
  factory.dtype = factory.dtype.value_or(ScalarType::Int64);
  if (factory.dtype != ScalarType::Int64 && factory.dtype != ScalarType::Int32) {
    OPYARD_FAIL("'dtype' must be int32 or int64, not {}", *factory.dtype);
  }
  if (rows == 0 || columns == 0) return {factory.make({2, 0}), {}};
  // With room for twice the matrix, no count below overflows.
  checked_sum(0, checked_sum(rows, rows), checked_sum(columns, 1));
  const formulas::TrianglePlaces places{rows, columns, std::clamp(offset, -rows, columns),
                                        kept == Triangle::Lower};
  return {factory.make({2, places.count}), places};
}

Sequence window_rule(const Factory& factory, std::int64_t length, bool periodic,
                     std::optional<formulas::CosineWindow> cosines) {
  if (length < 0) OPYARD_FAIL("'window_length' cannot be negative, but is {}", length);
  if (const ScalarType dtype = factory.dtype.value_or(ScalarType::Float32); !is_floating_point(dtype)) {
    OPYARD_FAIL("'dtype' must be floating point, not {}", dtype);
  }
  const auto period = static_cast<double>(periodic ? length : length - 1);
  const Tensor result = factory.make({length});
  if (length == 1) return {result, formulas::Constant<double>{1}};
  if (!cosines) return {result, formulas::TriangularWindow{period}};
  cosines->period = period;
  return {result, *cosines};
}

}  // namespace opyard::kernels
