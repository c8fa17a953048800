#include "kernels/plans/sequences.h"

#include <algorithm>

#include <aten/kernels/sequences.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/item.h>
#include <opyard/aten/ops/linspace.h>
#include <opyard/aten/ops/logspace.h>
#include <opyard/kernel/check.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>
#include <opyard/tensor/host_copies.h>

namespace opyard::kernels::composite {
namespace {

/// Blocks keep the values in the cache until they are converted.
template <class Function>
void generate(const Tensor& result, const Function& value) {
  const HostTrip trip(HostCopyReason::Computed);
  using T = decltype(value(0));
  constexpr std::int64_t block_size = 16384;
  for (std::int64_t start = 0; start < result.numel(); start += block_size) {
    const std::int64_t count = std::min(block_size, result.numel() - start);
    const Tensor block = make_tensor({count}, dtype_of<T>);
    T* const values = block.data<T>();
    for (std::int64_t i = 0; i < count; ++i) values[i] = value(start + i);
    opyard::copy_(make_view(result, {count}, {1}, start), block);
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
