#pragma once

// Making tensors and moving their bytes, without dispatch: what kernels are built from. Everything here
// throws ArgumentError for a negative size or stride, more than 64 dimensions, or an extent that overflows.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <opyard/base/export.h>
#include <opyard/tensor/backend.h>
#include <opyard/tensor/tensor.h>

namespace opyard {

/// A contiguous tensor whose elements are not initialised. A small one on the CPU costs one allocation.
OPYARD_API Tensor make_tensor(IntList sizes, ScalarType dtype = ScalarType::Float32, Device device = {});

/// Likewise, with these strides and just enough storage for them.
OPYARD_API Tensor make_strided_tensor(IntList sizes, IntList strides, ScalarType dtype = ScalarType::Float32,
                                      Device device = {});

/// A view of `source`'s storage, which it must stay within. `offset` counts from the start of the storage.
/// It has the backend and layout of `source`, and the keys of no layer.
OPYARD_API Tensor make_view(const Tensor& source, IntList sizes, IntList strides, std::int64_t offset);

/// Likewise, but it reads the bytes as `dtype`, in whose elements the strides and the offset count. If that
/// is not the dtype of `source`, it has no link to a base, and the storage must be aligned for it.
OPYARD_API Tensor make_view_as(const Tensor& source, ScalarType dtype, IntList sizes, IntList strides,
                               std::int64_t offset);

/// Like a view of the whole of `source`, but with no link to a base: only the storage is kept alive.
OPYARD_API Tensor make_alias(const Tensor& source);

/// Makes `tensor` contiguous with these sizes. The storage grows if it must, keeping its bytes, and views
/// follow it. Throws ArgumentError if it must and is exported through DLPack. Not safe while another thread
/// uses that storage.
OPYARD_API void resize_tensor(const Tensor& tensor, IntList sizes);

/// A new tensor on `device` with the same elements. It keeps the strides unless they leave gaps or overlap.
/// This and `copy_into` refuse a tensor that is not strided.
OPYARD_API Tensor copy_to(const Tensor& source, Device device);

/// Writes the elements of `source` to `target`, which has the same sizes and dtype, on any device. The two
/// may overlap. The gaps between the elements of `target` are not touched.
OPYARD_API void copy_into(const Tensor& target, const Tensor& source);

struct BlobOptions {
  ScalarType dtype = ScalarType::Float32;
  Device device;
  OptionalIntList strides;  ///< Contiguous when absent.
};

namespace detail {

/// Stands in as the allocator of memory that a user supplied.
class OPYARD_API Blob : public Allocator {
 public:
  void* allocate(std::size_t bytes, Device device) override;
  void deallocate(void* data, std::size_t bytes, Device device) noexcept override;
};

OPYARD_API Tensor wrap_blob(void* data, IntList sizes, const BlobOptions& options, Ref<Blob> blob);
}  // namespace detail

/// A tensor over memory that the caller keeps alive. It cannot grow.
inline Tensor from_blob(void* data, IntList sizes, const BlobOptions& options = {}) {
  return detail::wrap_blob(data, sizes, options, make_ref<detail::Blob>());
}

/// Likewise, but `deleter(data)` runs once the last tensor over it is gone, and must not throw. If this
/// throws, the memory is still the caller's.
template <std::invocable<void*> Deleter>
Tensor from_blob(void* data, IntList sizes, const BlobOptions& options, Deleter deleter) {
  struct Owned final : detail::Blob {
    explicit Owned(Deleter&& function) : release(std::move(function)) {}
    void deallocate(void* memory, std::size_t /*bytes*/, Device /*device*/) noexcept override {
      release(memory);
    }
    Deleter release;
  };
  return detail::wrap_blob(data, sizes, options, make_ref<Owned>(std::move(deleter)));
}

}  // namespace opyard
