#include "kernels/plans/sequences.h"

#include <limits>

#include <opyard/kernel/check.h>

#include "kernels/plans/shapes.h"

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
  OPYARD_CHECK(leads && std::isfinite(first) && std::isfinite(last), "steps of {} do not lead from {} to {}",
               stride, first, last);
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

TensorSpec steps_spec(Scalar start, Scalar end, std::int64_t steps, const Factory& factory) {
  OPYARD_CHECK(!start.is_complex() && !end.is_complex(), "'start' and 'end' must be real, not complex");
  OPYARD_CHECK(steps >= 0, "'steps' cannot be negative, but is {}", steps);
  OPYARD_CHECK(steps <= 1 || factory.dtype != ScalarType::Bool, "'dtype' must be that of numbers, not bool");
  return factory.spec({steps});
}

/// `value` once it has been an element of `dtype`, which it must fit.
Scalar as_element(std::string_view name, Scalar value, ScalarType dtype) {
  check_fits(name, value, dtype);
  return visit_dtype(dtype, [&]<class T>() -> Scalar {
    return element_cast<std::conditional_t<std::integral<T>, std::int64_t, double>>(scalar_cast<T>(value));
  });
}

/// For a result of one element at most.
SequencePlan constant(const TensorSpec& result, std::string_view name, Scalar value) {
  if (result.sizes[0] == 0) return {result, {}};
  value = as_element(name, value, fill_dtype(result.dtype, 1));
  if (value.is_float()) return {result, formulas::Constant<double>{value.to_double()}};
  return {result, formulas::Constant<std::int64_t>{value.to_int()}};
}

/// The ends are first converted to the dtype of the result.
formulas::Spacing spacing(Scalar start, Scalar end, const TensorSpec& result) {
  check_sign("start", start, result.dtype);
  check_sign("end", end, result.dtype);
  return {as_element("start", start, result.dtype).to_double(),
          as_element("end", end, result.dtype).to_double(), result.sizes[0]};
}

SequencePlan steps_from(Scalar start, Scalar step, std::int64_t length, const Factory& factory) {
  const ScalarType dtype = factory.dtype.value_or(ScalarType::Float32);
  const TensorSpec result = factory.spec({length});
  const auto checked = [&](const auto& range) -> SequencePlan {
    if (length > 0) {
      check_fits("start", range(0), dtype);
      check_fits("end - step", range(length - 1), dtype);
    }
    return {result, range};
  };
  if (dtypes::floating.contains(dtype))
    return checked(formulas::Range<double>{start.to_double(), step.to_double()});
  check_fits("start", start, ScalarType::Int64);
  check_fits("step", step, ScalarType::Int64);
  return checked(
      formulas::Range<std::int64_t>{scalar_cast<std::int64_t>(start), scalar_cast<std::int64_t>(step)});
}

}  // namespace

SequencePlan plan_range(Scalar start, Scalar end, Scalar step, Factory factory) {
  const bool whole = !start.is_float() && !end.is_float() && !step.is_float();
  factory.dtype = factory.dtype.value_or(whole ? ScalarType::Int64 : ScalarType::Float32);
  return steps_from(start, step, range_length(start, end, step, whole), factory);
}

SequencePlan plan_closed_range(Scalar start, Scalar end, Scalar step, const Factory& factory) {
  if (factory.dtype && dtypes::integral.contains(*factory.dtype)) {
    // As in PyTorch, the length too is that of the whole numbers.
    start = as_element("start", start, ScalarType::Int64);
    end = as_element("end", end, ScalarType::Int64);
    step = as_element("step", step, ScalarType::Int64);
  }
  const bool whole = !start.is_float() && !end.is_float() && !step.is_float();
  const std::int64_t short_of_end = range_length(start, end, step, whole);
  const bool lands =
      whole ? wrapped(start) + wrapped(short_of_end) * wrapped(step) == wrapped(end)
            : (end.to_double() - start.to_double()) / step.to_double() == static_cast<double>(short_of_end);
  return steps_from(start, step, checked_sum(short_of_end, lands ? 1 : 0), factory);
}

SequencePlan plan_linspace(Scalar start, Scalar end, std::int64_t steps, const Factory& factory) {
  const TensorSpec result = steps_spec(start, end, steps, factory);
  if (steps <= 1) return constant(result, "start", start);
  return {result, spacing(start, end, result)};
}

SequencePlan plan_logspace(Scalar start, Scalar end, std::int64_t steps, double base,
                           const Factory& factory) {
  const TensorSpec result = steps_spec(start, end, steps, factory);
  if (steps <= 1) return constant(result, "base ** start", std::pow(base, start.to_double()));
  return {result, formulas::Powers{base, spacing(start, end, result)}};
}

SequencePlan plan_triangle_indices(std::int64_t rows, std::int64_t columns, std::int64_t offset,
                                   bool is_lower, Factory factory) {
  OPYARD_CHECK(rows >= 0 && columns >= 0, "a matrix cannot have {} rows and {} columns", rows, columns);
  factory.dtype = factory.dtype.value_or(ScalarType::Int64);
  if (rows == 0 || columns == 0) return {factory.spec({2, 0}), {}};
  // With room for twice the matrix, no count below overflows.
  checked_sum(0, checked_sum(rows, rows), checked_sum(columns, 1));
  const formulas::TrianglePlaces places{rows, columns, std::clamp(offset, -rows, columns), is_lower};
  return {factory.spec({2, places.count}), places};
}

SequencePlan plan_window(Window window, std::int64_t length, bool periodic, const Factory& factory) {
  OPYARD_CHECK(length >= 0, "'window_length' cannot be negative, but is {}", length);
  const auto period = static_cast<double>(periodic ? length : length - 1);
  const TensorSpec result = factory.spec({length});
  if (length == 1) return {result, formulas::Constant<double>{1}};
  if (!window) return {result, formulas::TriangularWindow{period}};
  window->period = period;
  return {result, *window};
}

}  // namespace opyard::kernels
