// The operators that only rearrange a call of others.

#include <algorithm>
#include <vector>

#include <aten/kernels/shorthands.h>
#include <opyard/aten/ops/_local_scalar_dense.h>
#include <opyard/aten/ops/_pad_circular.h>
#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/cat.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/flip.h>
#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/logical_xor.h>
#include <opyard/aten/ops/ne.h>
#include <opyard/aten/ops/reflection_pad1d.h>
#include <opyard/aten/ops/reflection_pad2d.h>
#include <opyard/aten/ops/reflection_pad3d.h>
#include <opyard/aten/ops/replication_pad1d.h>
#include <opyard/aten/ops/replication_pad2d.h>
#include <opyard/aten/ops/replication_pad3d.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scalar_tensor.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>
#include <opyard/layers/autograd.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/factories.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/arithmetic.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

Tensor make_beside(const Tensor& self, IntList size, Factory factory) {
  factory.dtype = factory.dtype.value_or(self.dtype());
  factory.device = factory.device.value_or(self.device());
  return factory.make(size);
}

ScalarType common_dtype(const Operand (&operands)[2]) {
  return promoted_dtype(traits::any_dtype | traits::complexes, operands);
}

/// `number`, in the dtype to which it and `tensor` promote.
Tensor scalar_beside(const Tensor& tensor, const char* name, Scalar number) {
  const ScalarType dtype =
      common_dtype({{name == std::string_view("self") ? "other" : "self", tensor}, {name, number}});
  check_not_wrapped({name, number}, dtype);
  return opyard::scalar_tensor(number, {.dtype = dtype, .device = tensor.device()});
}

}  // namespace

Tensor unsafe_view(const Tensor& self, IntList size) { return opyard::view(self, size); }

Tensor unflatten(const Tensor& self, std::int64_t dim, IntList sizes) {
  if (self.dim() == 0 || sizes.empty())
    OPYARD_FAIL("'self' and 'sizes' must each have at least one dimension");
  const std::size_t at = checked_dim("dim", dim, self.dim());
  Tensor model;
  try {
    // Alone, the dimension decides a -1 even if another is empty.
    model = opyard::view(make_tensor({self.sizes()[at]}, ScalarType::Bool, DeviceType::Meta), sizes);
  } catch (const ArgumentError&) {
    OPYARD_FAIL("'sizes' is {}, which cannot split dimension {} of shape {}", sizes, at, self.sizes());
  }
  std::vector<std::int64_t> shape(self.sizes().begin(), self.sizes().end());
  shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(at)), model.sizes().begin(),
               model.sizes().end());
  return opyard::view(self, shape);
}

Tensor itself(const Tensor& self) { return self; }

const Tensor& detach_in_place(const Tensor& self) { return self.requires_grad_(false); }

Tensor to_device(const Tensor& self, Device device, ScalarType dtype, bool non_blocking, bool copy,
                 std::optional<MemoryFormat> memory_format) {
  if (device == self.device()) return opyard::to(self, dtype, non_blocking, copy, memory_format);
  return opyard::_to_copy(self, {.dtype = dtype, .device = device}, non_blocking, memory_format);
}

Tensor to_options(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory, bool non_blocking, bool copy,
                  std::optional<MemoryFormat> memory_format) {
  Factory{dtype, layout, device, pin_memory}.check();
  return to_device(self, device.value_or(self.device()), dtype.value_or(self.dtype()), non_blocking, copy,
                   memory_format);
}

const Tensor& fill_from_tensor(const Tensor& self, const Tensor& value) {
  OPYARD_CHECK(value.dim() == 0, "'value' must have no dimensions, but has shape {}. Use copy_.",
               value.sizes());
  return opyard::copy_(self, value);
}

bool is_nonzero(const Tensor& self) {
  OPYARD_CHECK(self.numel() == 1, "'self' must have exactly one element, but has shape {}. Use any or all.",
               self.sizes());
  const NoGrad a_truth_value_loses_no_gradient;
  return opyard::_local_scalar_dense(self).to_bool();
}

Tensor new_empty(const Tensor& self, IntList size, std::optional<ScalarType> dtype,
                 std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory) {
  return make_beside(self, size, {dtype, layout, device, pin_memory});
}

Tensor new_zeros(const Tensor& self, IntList size, std::optional<ScalarType> dtype,
                 std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(make_beside(self, size, factory), "value", 0);
}

Tensor new_ones(const Tensor& self, IntList size, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(make_beside(self, size, factory), "value", 1);
}

Tensor new_full(const Tensor& self, IntList size, Scalar fill_value, std::optional<ScalarType> dtype,
                std::optional<Layout> layout, std::optional<Device> device, std::optional<bool> pin_memory) {
  const Factory factory{dtype, layout, device, pin_memory};
  return filled(make_beside(self, size, factory), "fill_value", fill_value);
}

Tensor rsub(const Tensor& self, Scalar other, Scalar alpha) {
  const Operand operands[] = {{"self", self}, {"other", other}};
  for (const Operand& operand : operands) check_not_bool(operand);
  // By way of a wide dtype, so that it wraps or overflows as it would in `sub`.
  const ScalarType real = other.is_float() ? ScalarType::Float64 : ScalarType::Int64;
  const ScalarType wide = other.is_complex() ? ScalarType::Complex128 : real;
  const Tensor minuend = opyard::scalar_tensor(other, {.dtype = wide, .device = self.device()});
  return opyard::sub(as(minuend, common_dtype(operands)), self, alpha);
}

Tensor where_scalar_self(const Tensor& condition, Scalar self, const Tensor& other) {
  return opyard::where(condition, scalar_beside(other, "self", self), other);
}

Tensor where_scalar_other(const Tensor& condition, const Tensor& self, Scalar other) {
  return opyard::where(condition, self, scalar_beside(self, "other", other));
}

Tensor isin_number(const Tensor& elements, Scalar test_element, bool /*assume_unique*/, bool invert) {
  check_dtype("elements", elements.dtype(), dtypes::standard);
  OPYARD_CHECK(!test_element.is_complex(), "'test_element' must be real, not complex");
  return opyard::contiguous(invert ? opyard::ne(elements, test_element) : opyard::eq(elements, test_element));
}

Tensor number_isin(Scalar element, const Tensor& test_elements, bool /*assume_unique*/, bool invert) {
  check_dtype("test_elements", test_elements.dtype(), dtypes::standard);
  OPYARD_CHECK(!element.is_complex(), "'element' must be real, not complex");
  const Tensor found = opyard::any(opyard::eq(test_elements, element));
  return invert ? opyard::logical_not(found) : found;
}

Tensor diff(const Tensor& self, std::int64_t n, std::int64_t dim, OptionalTensor prepend,
            OptionalTensor append) {
  OPYARD_CHECK(self.dim() != 0, "'self' must have at least one dimension");
  if (n < 0) OPYARD_FAIL("'n' must be 0 or more, not {}", n);
  const auto along = static_cast<std::int64_t>(checked_dim("dim", dim, self.dim()));
  if (n == 0) return opyard::clone(self);
  std::vector<Tensor> parts{self};
  if (prepend) parts.insert(parts.begin(), *prepend);
  if (append) parts.push_back(*append);
  Tensor result = parts.size() == 1 ? self : opyard::cat(parts, along);
  // One step at least, so that the result is a new tensor.
  for (n = std::clamp<std::int64_t>(result.size(along), 1, n); n > 0; --n) {
    const Tensor later = opyard::slice(result, along, 1);
    const Tensor earlier = opyard::slice(result, along, 0, -1);
    result = result.dtype() == ScalarType::Bool ? logical_xor(later, earlier) : opyard::sub(later, earlier);
  }
  return result;
}

Tensor roll(const Tensor& self, IntList shifts, IntList dims) {
  OPYARD_CHECK(shifts.size() == std::max<std::size_t>(dims.size(), 1),
               "'shifts' is {}, but needs a value for each of 'dims', {}, or one if that is empty", shifts,
               dims);
  if (dims.empty())
    return opyard::view(composite::roll(opyard::reshape(self, {-1}), shifts, {0}), self.sizes());
  Tensor result = self;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const auto dim = static_cast<std::int64_t>(checked_dim("dims", dims[i], self.dim()));
    if (self.numel() <= 1) continue;
    const std::int64_t size = self.size(dim);
    const std::int64_t cut = (size - shifts[i] % size) % size;
    result = opyard::cat({opyard::slice(result, dim, cut), opyard::slice(result, dim, 0, cut)}, dim);
  }
  return result.is_same(self) ? opyard::clone(self) : result;
}

Tensor rot90(const Tensor& self, std::int64_t k, IntList dims) {
  OPYARD_CHECK(self.dim() >= 2, "'self' must have at least two dimensions, but has shape {}", self.sizes());
  OPYARD_CHECK(dims.size() == 2, "'dims' must name two dimensions, but is {}", dims);
  checked_dims("dims", dims, self.dim());
  const std::int64_t turns = (k % 4 + 4) % 4;
  if (turns == 0) return opyard::clone(self, MemoryFormat::Contiguous);
  if (turns == 2) return opyard::flip(self, dims);
  return opyard::flip(opyard::transpose(self, dims[0], dims[1]), {dims[turns == 1 ? 0 : 1]});
}

Tensor pad(const Tensor& self, IntList pad, std::string_view mode, std::optional<double> value) {
  if (mode == "constant") return opyard::constant_pad_nd(self, pad, value.value_or(0));
  if (mode != "reflect" && mode != "replicate" && mode != "circular") {
    OPYARD_FAIL(R"('mode' must be "constant", "reflect", "replicate" or "circular", but it is "{}")", mode);
  }
  OPYARD_CHECK(value.value_or(0) == 0, R"('value' is {}, but only the mode "constant" takes one)", *value);
  if (mode == "circular") return opyard::_pad_circular(self, pad);
  const bool reflects = mode == "reflect";
  switch (pad.size()) {
    case 2: return reflects ? opyard::reflection_pad1d(self, pad) : opyard::replication_pad1d(self, pad);
    case 4: return reflects ? opyard::reflection_pad2d(self, pad) : opyard::replication_pad2d(self, pad);
    case 6: return reflects ? opyard::reflection_pad3d(self, pad) : opyard::replication_pad3d(self, pad);
    default: OPYARD_FAIL(R"('pad' must have the length 2, 4 or 6 in the mode "{}", but is {})", mode, pad);
  }
}

}  // namespace opyard::kernels::composite
