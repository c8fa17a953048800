#include <aten/kernels/views.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/view.h>
#include <opyard/detail/sharing.h>
#include <opyard/kernel/check.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/views.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels::composite {
namespace {

[[noreturn, gnu::cold]] void refuse_shape(std::string_view name, IntList shape, const Tensor& self,
                                          std::string_view fault) {
  OPYARD_FAIL("'self' has shape {}, with {} elements, and '{}' is {}, {}", self.sizes(), self.numel(), name,
              shape, fault);
}

/// `shape` with its -1, if it has one, replaced by the size that makes it hold the elements of `self`.
Dims resolve_shape(std::string_view name, IntList shape, const Tensor& self) {
  if (shape.size() > max_dims) {
    OPYARD_FAIL("'{}' has {} dimensions, and the limit is {}", name, shape.size(), max_dims);
  }
  Dims sizes;
  std::int64_t* unknown = nullptr;
  std::int64_t known = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    sizes.push_back(shape[i]);
    if (shape[i] == -1 && unknown == nullptr) {
      unknown = &sizes[i];
    } else if (shape[i] < 0) {
      refuse_shape(name, shape, self, "but the only negative size allowed is a single -1");
    } else if (__builtin_mul_overflow(known, shape[i], &known)) {
      refuse_shape(name, shape, self, "which overflows a 64-bit count");
    }
  }
  if (unknown != nullptr) {
    if (known == 0) refuse_shape(name, shape, self, "where the 0 leaves the -1 undecided");
    *unknown = self.numel() / known;
    known *= *unknown;
  }
  if (known != self.numel()) refuse_shape(name, shape, self, "which cannot hold exactly that many");
  return sizes;
}

[[gnu::noinline]] Tensor any_view(const Tensor& self, IntList size) {
  const Dims sizes = resolve_shape("size", size, self);
  Dims strides;
  OPYARD_CHECK(find_view_strides(self, sizes, strides),
               "'self' has shape {} and strides {}, so the 'size' {} needs a copy. Use aten::reshape.",
               self.sizes(), self.strides(), size);
  return make_view(self, sizes, strides, self.storage_offset());
}

}  // namespace

Tensor view(const Tensor& self, IntList size) {
  Tensor result = detail::try_contiguous_view(self, size);
  if (!result.defined()) result = any_view(self, size);
  return result;
}

Tensor view_dtype(const Tensor& self, ScalarType dtype) {
  if (dtype == self.dtype()) return make_alias(self);
  const auto old_bytes = static_cast<std::int64_t>(element_size(self.dtype()));
  const auto new_bytes = static_cast<std::int64_t>(element_size(dtype));
  Dims sizes(self.sizes());
  Dims strides(self.strides());
  std::int64_t offset = self.storage_offset();
  if (old_bytes != new_bytes) {
    OPYARD_CHECK(
        self.dim() > 0 && self.stride(-1) == 1,
        "to view {} as {}, 'self' needs a last dimension with stride 1, but has shape {} and strides {}",
        self.dtype(), dtype, self.sizes(), self.strides());
    const auto rescale = [&](std::int64_t& count, std::string_view what) {
      const std::int64_t bytes = checked_sum(0, count, old_bytes);
      OPYARD_CHECK(bytes % new_bytes == 0,
                   "to view {} as {}, {} of 'self' must be a multiple of {}, but is {}", self.dtype(), dtype,
                   what, new_bytes / old_bytes, count);
      count = bytes / new_bytes;
    };
    const std::size_t last = sizes.size() - 1;
    rescale(sizes[last], "the last size");
    rescale(offset, "the storage offset");
    for (std::size_t dim = 0; dim < last; ++dim) rescale(strides[dim], "each other stride");
  }
  return make_view_as(self, dtype, sizes, strides, offset);
}

Tensor t(const Tensor& self) {
  const IntList sizes = self.sizes();
  const IntList strides = self.strides();
  if (sizes.size() > 2) {
    OPYARD_FAIL("'self' must have at most 2 dimensions, but has shape {}", sizes);
  }
  if (sizes.size() < 2) return make_view(self, sizes, strides, self.storage_offset());
  return make_view(self, {sizes[1], sizes[0]}, {strides[1], strides[0]}, self.storage_offset());
}

Tensor reshape(const Tensor& self, IntList shape) {
  const Dims sizes = resolve_shape("shape", shape, self);
  Dims strides;
  if (find_view_strides(self, sizes, strides)) return opyard::view(self, sizes);
  return opyard::view(opyard::clone(self, MemoryFormat::Contiguous), sizes);
}

}  // namespace opyard::kernels::composite
