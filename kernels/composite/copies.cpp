// Copies, conversions and fills, for every backend. They need only its memory and its copies of bytes.

#include <algorithm>

#include <aten/kernels/copies.h>
#include <opyard/aten/ops/_local_scalar_dense.h>
#include <opyard/aten/ops/_pin_memory.h>
#include <opyard/aten/ops/_to_copy.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/fill.h>
#include <opyard/detail/kernel_keys.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/tensor_spec.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>
#include <opyard/tensor/host_copies.h>
#include <opyard/tensor/streams.h>

#include "kernels/composite/factories.h"
#include "kernels/composite/views.h"
#include "kernels/plans/copies.h"
#include "kernels/plans/pinned_memory.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::composite {
namespace {

Tensor on_cpu(const Tensor& tensor) { return tensor.device().is_cpu() ? tensor : copy_to(tensor, Device()); }

/// Runs just the CPU's kernel, since a backend that the thread includes would bring a call back here.
void copy_on_cpu(const Tensor& self, const Tensor& src) {
  static const auto copy =
      find_operator("aten::copy_").typed<const Tensor&(const Tensor&, const Tensor&, bool)>();
  // Another handle, so that the version of `self` rises only once.
  const Tensor target = from_blob(self.raw_data(), self.sizes(), {self.dtype(), Device(), self.strides()});
  copy.redispatch(target.keys(), target, src, false);
}

/// Why the CPU takes part in a copy that does more than move elements.
HostCopyReason reason_to_stage(const Tensor& self, const Tensor& src) {
  if (self.device().is_cpu()) return HostCopyReason::Download;
  if (src.device().is_cpu())
    return src.numel() == 1 && self.numel() > 1 ? HostCopyReason::Fill : HostCopyReason::Upload;
  if (src.device().type() != self.device().type()) return HostCopyReason::BetweenBackends;
  if (src.dtype() != self.dtype()) return HostCopyReason::Cast;
  return src.numel() != self.numel() ? HostCopyReason::Broadcast : HostCopyReason::Strided;
}

void check_one_element(const Tensor& self) {
  OPYARD_CHECK(self.numel() == 1, "'self' must have exactly one element, but has shape {}", self.sizes());
}

}  // namespace

bool is_in_format(const Tensor& self, MemoryFormat format) {
  if (format == MemoryFormat::Contiguous) return self.is_contiguous();
  const Tensor model = TensorSpec(self.sizes(), self.dtype(), DeviceType::Meta, format).allocate();
  for (std::int64_t dim = 0; dim < self.dim(); ++dim) {
    if (self.size(dim) != 1 && self.stride(dim) != model.stride(dim)) return false;
  }
  return true;
}

const Tensor& assign(const Tensor& self, const Tensor& src, bool non_blocking) {
  check_copy(self, src);
  if (self.numel() == 0 || self.device().type() == DeviceType::Meta) return self;
  const auto move = non_blocking ? copy_into_non_blocking : copy_into;
  if (self.dtype() == src.dtype() && self.sizes() == src.sizes() && self.strides() == src.strides()) {
    move(self, src);
    return self;
  }
  // A backend moves only runs of bytes, so the CPU converts, broadcasts and rearranges.
  const HostTrip trip(reason_to_stage(self, src));
  const Tensor staged = self.device().is_cpu() ? self : make_like(self, self.dtype(), Device());
  copy_on_cpu(staged, on_cpu(src));
  if (!staged.is_same(self)) move(self, staged);
  return self;
}

Tensor copy(const Tensor& self, const Tensor& src, bool non_blocking) {
  Tensor result = make_like(self, self.dtype(), self.device());
  check_copy(result, src);
  opyard::copy_(result, src, non_blocking);
  return result;
}

Tensor to_copy(const Tensor& self, std::optional<ScalarType> dtype, std::optional<Layout> layout,
               std::optional<Device> device, std::optional<bool> pin_memory, bool non_blocking,
               std::optional<MemoryFormat> memory_format) {
  Tensor result = Factory{dtype, layout, device, pin_memory}.like(self, memory_format);
  opyard::copy_(result, self, non_blocking);
  return result;
}

Tensor to_dtype(const Tensor& self, ScalarType dtype, bool non_blocking, bool copy,
                std::optional<MemoryFormat> memory_format) {
  const MemoryFormat format = memory_format.value_or(MemoryFormat::Preserve);
  const bool keeps_format = format == MemoryFormat::Preserve || format == apparent_format(self);
  if (!copy && dtype == self.dtype() && keeps_format) return self;
  return opyard::_to_copy(self, {.dtype = dtype}, non_blocking, memory_format);
}

Tensor contiguous(const Tensor& self, MemoryFormat memory_format) {
  if (memory_format == MemoryFormat::Preserve && self.is_contiguous()) return self;
  return is_in_format(self, memory_format) ? self : opyard::clone(self, memory_format);
}

const Tensor& fill_in_place(const Tensor& self, Scalar value) {
  check_sign("value", value, self.dtype());
  const Tensor element = checked_element("value", value, fill_dtype(self.dtype(), self.numel()));
  // An expanded tensor can be filled, by writing each of its places once.
  opyard::copy_(unexpanded(self), element);
  return self;
}

Tensor fill(const Tensor& self, Scalar value) {
  check_sign("value", value, self.dtype());
  return filled(make_like(self, self.dtype(), self.device()), "value", value);
}

Tensor fill_with_tensor(const Tensor& self, const Tensor& value) {
  Tensor result = make_like(self, self.dtype(), self.device());
  opyard::fill_(result, value);
  return result;
}

const Tensor& zero_in_place(const Tensor& self) {
  opyard::fill_(self, 0);
  return self;
}

bool is_pinned(const Tensor& self, std::optional<Device> device) {
  if (device && device->type() != DeviceType::CUDA) return false;
  return self.is_strided() && dynamic_cast<const PinnedMemory*>(
                                  detail::TensorAccess::get(self)->storage->allocator.get()) != nullptr;
}

Tensor pin_memory(const Tensor& self, std::optional<Device> device) {
  return composite::is_pinned(self, device) ? self : opyard::_pin_memory(self, device);
}

Tensor pinned_copy(const Tensor& self, std::optional<Device> device) {
  OPYARD_CHECK(!device || device->type() == DeviceType::CUDA,
               "memory can be pinned only for cuda, not for {}", *device);
  // No argument is on CUDA, so none leads the call there.
  static const Operator op = find_operator("aten::_pin_memory");
  if (self.device().is_cpu() && std::ranges::count(detail::keys_with_kernels(op), "CUDA", &Key::name) > 0)
    return op.typed<Tensor(const Tensor&, std::optional<Device>)>().redispatch(key("CUDA"), self, device);
  return opyard::clone(self, MemoryFormat::Contiguous);
}

Scalar local_scalar_dense(const Tensor& self) {
  OPYARD_CHECK(self.numel() != 0, "'self' has shape {}, with no element", self.sizes());
  OPYARD_CHECK(self.device().type() != DeviceType::Meta, "'self' is on meta, so it has no value to read");
  const Tensor first = on_cpu(make_view(self, {}, {}, self.storage_offset()));
  return visit_dtype<dtypes::all>(first.dtype(), [&]<class T>() -> Scalar {
    return element_cast<Computed<T>>(load_element(first.data<T>()));
  });
}

Scalar item(const Tensor& self) {
  check_one_element(self);
  return opyard::_local_scalar_dense(self);
}

}  // namespace opyard::kernels::composite
