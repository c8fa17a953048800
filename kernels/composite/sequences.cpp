#include "kernels/plans/sequences.h"

#include <algorithm>

#include <aten/kernels/sequences.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/linspace.h>
#include <opyard/aten/ops/logspace.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/parallel.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>
#include <opyard/tensor/host_copies.h>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::composite {
namespace {

template <class Function, class T>
void compute_values(T* values, std::int64_t first, std::int64_t count, const Function& formula) {
  const Function value = formula;  // No store can change a copy.
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) values[i] = value(first + i);
}

/// Sets each of `values` to `base + step * (index + direction * i)`. Few CPUs convert vectors of int64, so
/// the indices are counted in doubles.
void compute_steps(double* values, std::int64_t count, double base, double step, std::int64_t index,
                   int direction) {
  constexpr int group = 8;
  double indices[group];
  for (int j = 0; j < group; ++j) indices[j] = static_cast<double>(index + direction * j);
  const double stride = group * direction;
  for (; count >= group; count -= group, values += group) {
#pragma GCC unroll 8
    for (int j = 0; j < group; ++j) {
      values[j] = base + step * indices[j];
      indices[j] += stride;
    }
  }
  for (int j = 0; j < count; ++j) values[j] = base + step * indices[j];
}

void compute_values(double* values, std::int64_t first, std::int64_t count,
                    const formulas::Range<double>& range) {
  compute_steps(values, count, range.first, range.step, first, 1);
}

void compute_values(double* values, std::int64_t first, std::int64_t count,
                    const formulas::Spacing& spacing) {
  const std::int64_t lower = std::clamp<std::int64_t>(spacing.count / 2 - first, 0, count);
  compute_steps(values, lower, spacing.start, spacing.step, first, 1);
  compute_steps(values + lower, count - lower, spacing.end, -spacing.step, spacing.count - 1 - first - lower,
                -1);
}

/// Blocks keep the values in the cache until they are converted.
template <class Function>
void generate(const Tensor& result, const Function& formula) {
  using T = decltype(formula(0));
  if (result.device().is_cpu() && result.is_contiguous()) {
    parallel_for(0, result.numel(), grain_size, [&](std::int64_t start, std::int64_t end) {
      constexpr std::int64_t block_size = 1024;
      T values[block_size];
      for (; start < end; start += block_size) {
        const std::int64_t count = std::min(block_size, end - start);
        void* const place = cpu::element_at(result, start);
        const bool is_direct = result.dtype() == dtype_of<T>;
        compute_values(is_direct ? static_cast<T*>(place) : values, start, count, formula);
        if (!is_direct) cpu::convert({place, result.dtype(), 0}, {values, dtype_of<T>, 0}, 1, count);
      }
    });
    return;
  }
  const HostTrip trip(HostCopyReason::Computed);
  constexpr std::int64_t block_size = 16384;
  for (std::int64_t start = 0; start < result.numel(); start += block_size) {
    const Tensor block = make_tensor({std::min(block_size, result.numel() - start)}, dtype_of<T>);
    compute_values(block.data<T>(), start, block.numel(), formula);
    opyard::copy_(make_view(result, block.sizes(), {1}, start), block);
  }
}

/// Row by row, where the formula would search for the row of each place.
void generate(const Tensor& result, const formulas::TrianglePlaces& triangle) {
  const HostTrip trip(HostCopyReason::Computed);
  const Tensor host = make_tensor(result.sizes(), ScalarType::Int64);
  auto* const places = host.data<std::int64_t>();
  for (std::int64_t row = triangle(0), next = 0; next < triangle.count; ++row) {
    const std::int64_t end = triangle.places_above(row + 1);
    for (std::int64_t column = triangle.first_column(row); next < end; ++column, ++next) {
      places[next] = row;
      places[triangle.count + next] = column;
    }
  }
  opyard::copy_(result, host);
}

Scalar end_of_steps(std::string_view name, const Tensor& tensor) {
  OPYARD_CHECK(tensor.dim() == 0, "'{}' must have no dimensions, but has shape {}", name, tensor.sizes());
  return opyard::item(tensor);
}

}  // namespace

Tensor linspace_between(const Tensor& start, const Tensor& end, std::int64_t steps,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::linspace(end_of_steps("start", start), end_of_steps("end", end), steps,
                          {dtype, device.value_or(start.device()), layout, pin_memory});
}

Tensor linspace_between(const Tensor& start, Scalar end, std::int64_t steps, std::optional<ScalarType> dtype,
                        std::optional<Layout> layout, std::optional<Device> device,
                        std::optional<bool> pin_memory) {
  return opyard::linspace(end_of_steps("start", start), end, steps,
                          {dtype, device.value_or(start.device()), layout, pin_memory});
}

Tensor linspace_between(Scalar start, const Tensor& end, std::int64_t steps, std::optional<ScalarType> dtype,
                        std::optional<Layout> layout, std::optional<Device> device,
                        std::optional<bool> pin_memory) {
  return opyard::linspace(start, end_of_steps("end", end), steps,
                          {dtype, device.value_or(end.device()), layout, pin_memory});
}

Tensor logspace_between(const Tensor& start, const Tensor& end, std::int64_t steps, double base,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::logspace(end_of_steps("start", start), end_of_steps("end", end), steps, base,
                          {dtype, device.value_or(start.device()), layout, pin_memory});
}

Tensor logspace_between(const Tensor& start, Scalar end, std::int64_t steps, double base,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::logspace(end_of_steps("start", start), end, steps, base,
                          {dtype, device.value_or(start.device()), layout, pin_memory});
}

Tensor logspace_between(Scalar start, const Tensor& end, std::int64_t steps, double base,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory) {
  return opyard::logspace(start, end_of_steps("end", end), steps, base,
                          {dtype, device.value_or(end.device()), layout, pin_memory});
}

/// The CPU computes the elements, and `copy_` delivers them to any backend.
void run(const SequencePlan& plan, const Tensor& out) {
  if (out.numel() == 0 || out.device().type() == DeviceType::Meta) return;
  std::visit([&](const auto& formula) { generate(out, formula); }, plan.formula);
}

}  // namespace opyard::kernels::composite
