#include "kernels/composite/factories.h"

#include <algorithm>

#include <aten/kernels/factories.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/kernel/check.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/plans/copies.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

Tensor identity(const Factory& factory, std::int64_t n, std::int64_t m) {
  OPYARD_CHECK(n >= 0 && m >= 0, "a matrix cannot have {} rows and {} columns", n, m);
  Tensor result = filled(factory.make({n, m}), "value", 0);
  filled(make_view(result, {std::min(n, m)}, {checked_sum(m, 1)}, 0), "value", 1);
  return result;
}

}  // namespace

Tensor filled(Tensor result, std::string_view name, Scalar value) {
  opyard::copy_(result, checked_element(name, value, fill_dtype(result.dtype(), result.numel())));
  return result;
}

Tensor empty(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory,
             std::optional<MemoryFormat> memory_format) {
  return Factory{dtype, layout, device, pin_memory}.make(size,
                                                         memory_format.value_or(MemoryFormat::Contiguous));
}

Tensor empty_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory,
                  std::optional<MemoryFormat> memory_format) {
  return Factory{dtype, layout, device, pin_memory}.like(self, memory_format);
}

Tensor empty_strided(IntList size, IntList stride, std::optional<ScalarType> dtype,
                     std::optional<Layout> layout, std::optional<Device> device,
                     std::optional<bool> pin_memory) {
  Factory{dtype, layout, device, pin_memory}.check();
  try {
    return make_strided_tensor(size, stride, dtype.value_or(ScalarType::Float32), device.value_or(Device()));
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("{}", error.what());
  }
}

Tensor empty_permuted(IntList size, IntList physical_layout, std::optional<ScalarType> dtype,
                      std::optional<Layout> layout, std::optional<Device> device,
                      std::optional<bool> pin_memory) {
  TensorSpec result = Factory{dtype, layout, device, pin_memory}.spec(size);
  Dims order;
  for (std::size_t i = physical_layout.size(); i-- > 0;) order.push_back(physical_layout[i]);
  Dims identity;
  while (identity.size() < size.size()) identity.push_back(static_cast<std::int64_t>(identity.size()));
  OPYARD_CHECK(std::ranges::is_permutation(IntList(order), IntList(identity)),
               "'physical_layout' is {}, but must name each dimension of the shape {} once, from 0 on",
               physical_layout, size);
  result.set_order(order);
  return result.allocate();
}

Tensor new_empty_strided(const Tensor& self, IntList size, IntList stride, std::optional<ScalarType> dtype,
                         std::optional<Layout> layout, std::optional<Device> device,
                         std::optional<bool> pin_memory) {
  return empty_strided(size, stride, dtype.value_or(self.dtype()), layout, device.value_or(self.device()),
                       pin_memory);
}

Tensor zeros(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(factory.make(size), "value", 0);
}

Tensor zeros_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory,
                  std::optional<MemoryFormat> memory_format) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(factory.like(self, memory_format), "value", 0);
}

Tensor ones(IntList size, std::optional<ScalarType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(factory.make(size), "value", 1);
}

Tensor ones_like(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                 std::optional<Device> device, std::optional<bool> pin_memory,
                 std::optional<MemoryFormat> memory_format) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(factory.like(self, memory_format), "value", 1);
}

Tensor full_like(const Tensor& self, Scalar fill_value, std::optional<ScalarType> dtype,
                 std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory,
                 std::optional<MemoryFormat> memory_format) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(factory.like(self, memory_format), "fill_value", fill_value);
}

Tensor scalar_tensor(Scalar s, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                     std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(factory.make({}), "s", s);
}

Tensor full(IntList size, Scalar fill_value, std::optional<ScalarType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory) {
  if (!dtype && fill_value.is_complex()) dtype = ScalarType::Complex64;
  if (!dtype && !fill_value.is_float()) dtype = fill_value.is_bool() ? ScalarType::Bool : ScalarType::Int64;
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(factory.make(size), "fill_value", fill_value);
}

Tensor eye(std::int64_t n, std::optional<ScalarType> dtype, std::optional<Layout> layout,
           std::optional<Device> device, std::optional<bool> pin_memory) {
  return identity({dtype, layout, device, pin_memory}, n, n);
}

Tensor eye_m(std::int64_t n, std::int64_t m, std::optional<ScalarType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory) {
  return identity({dtype, layout, device, pin_memory}, n, m);
}

Tensor clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  Tensor result = plan_clone(self, memory_format).result.allocate();
  opyard::copy_(result, self);
  return result;
}

}  // namespace opyard::kernels::composite
