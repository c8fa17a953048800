#pragma once

// What a Tensor points to. It is in a header only so that accessors and dispatch can be inlined.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <opyard/base/export.h>
#include <opyard/base/object.h>
#include <opyard/tensor/backend.h>
#include <opyard/tensor/device.h>
#include <opyard/tensor/dtype.h>

namespace opyard {
class Tensor;
}

namespace opyard::detail {

/// The memory that a tensor and its views share. It heads one allocation, which also holds the tensor that
/// it was made for and, if that is small, the data. `data` may move away when it grows.
struct StorageImpl {
  RefCount owners;
  bool owns_heap_data = false;             ///< `data` is a block from the built-in CPU allocator.
  std::atomic<std::uint8_t> marks{0};      ///< Bits that core/tensor/watch.h names.
  std::atomic<std::uint32_t> watchers{0};  ///< While there are any, whoever asks for the data is reported.
  std::atomic<std::uint64_t> version{0};
  void* data = nullptr;
  std::size_t bytes = 0;
  Ref<Allocator> allocator;  ///< Null for built-in memory.
  Device device;
  std::atomic<std::uint32_t> exports{0};  ///< Live DLPack exports. While there are any, `data` stays put.
};

struct Attachment;

struct TensorImpl {
  static constexpr std::size_t inline_dims = 5;
  /// What a view weighs among the owners of its base, so that one addition counts both.
  static constexpr std::uint64_t view_weight = std::uint64_t{1} << 32U;

  RefCount owners;
  ScalarType dtype{};
  std::uint8_t item_size = 0;
  std::uint8_t ndim = 0;
  bool contiguous = true;
  std::uint64_t keys = 0;
  StorageImpl* storage = nullptr;  ///< Owned, unless there is a base, which owns it for its views.
  TensorImpl* base = nullptr;      ///< Owned. Never itself a view.
  Attachment* attachments = nullptr;
  std::int64_t offset = 0;
  std::int64_t numel = 0;
  std::int64_t* dims = local_dims;  ///< The sizes, then the strides.
  std::int64_t local_dims[2 * inline_dims];

  void* first_element() const noexcept {
    auto* start = static_cast<std::byte*>(storage->data);
    if (!OPYARD_UNLIKELY(offset != 0)) return start;
    return start == nullptr || numel == 0 ? start : start + (offset * item_size);
  }
};

/// Sees the calling thread ask for a tensor's data: see core/tensor/watch.h. Null for most threads.
class DataWatcher;
[[gnu::tls_model("initial-exec")]] extern OPYARD_API __thread DataWatcher* thread_data_watcher;
[[gnu::cold]] OPYARD_API void report_data_access(const Tensor& tensor) noexcept;

OPYARD_API void destroy(TensorImpl* tensor) noexcept;

[[noreturn]] OPYARD_API void throw_undefined_tensor();
[[noreturn]] OPYARD_API void throw_wrong_dtype(ScalarType held, ScalarType asked);
[[noreturn]] OPYARD_API void throw_no_such_dim(std::int64_t dim, std::int64_t ndim);

struct TensorAccess;

}  // namespace opyard::detail
