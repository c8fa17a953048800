#pragma once

// How the layers learn that code has gone round the operators to a tensor's elements. Every way there, from
// `data<T>()` to DLPack, passes through `Tensor::raw_data`.

#include <opyard/tensor/tensor.h>

namespace opyard::detail {

class DataWatcher {
 public:
  /// Runs on the thread that asks for the data, which may be inside a parallel loop.
  virtual void accessed(const Tensor& tensor) noexcept = 0;

 protected:
  ~DataWatcher() = default;
};

// `thread_data_watcher` sees all that its own thread asks for. Whoever sets it puts the earlier one back.

/// Sets the one watcher that sees any thread ask for a storage whose count of `watchers` is not 0.
OPYARD_API void set_storage_watcher(DataWatcher& watcher) noexcept;

/// What autograd adds to a storage's `watchers`. Multiples of it are not reported to the storage watcher, but
/// to the gradient watcher.
inline constexpr std::uint32_t gradient_watcher_weight = 1U << 20U;
OPYARD_API void set_gradient_watcher(DataWatcher& watcher) noexcept;

/// Those of both kinds. Each keeps one alias of the storage.
inline std::uint32_t watcher_count(const StorageImpl& storage) {
  const std::uint32_t weights = storage.watchers;
  return (weights % gradient_watcher_weight) + (weights / gradient_watcher_weight);
}

/// Tells the thread's watcher and the gradient watcher, but not the storage watcher.
[[gnu::cold]] void report_to_autograd(const Tensor& tensor) noexcept;

/// For `make_view` and `make_alias`, whose results show the elements of `source` without its gradient.
inline void report_sharing(const Tensor& source) {
  // Relaxed: as in `raw_data`.
  const std::uint32_t watchers =
      TensorAccess::checked(source).storage->watchers.load(std::memory_order_relaxed);
  if (OPYARD_UNLIKELY(watchers >= gradient_watcher_weight || thread_data_watcher != nullptr))
    report_to_autograd(source);
}

/// The address of the first element, for comparing. No watcher is told.
inline void* address_of(const Tensor& tensor) { return TensorAccess::checked(tensor).first_element(); }

}  // namespace opyard::detail
