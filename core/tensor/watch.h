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

/// The address of the first element, for comparing. No watcher is told.
inline void* address_of(const Tensor& tensor) { return TensorAccess::checked(tensor).first_element(); }

}  // namespace opyard::detail
