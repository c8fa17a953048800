#pragma once

// Finds the writes to a storage that no operator made.

#include <cstddef>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::detail::tracer {

/// A part of a storage, in bytes.
struct ByteRange {
  std::size_t start = 0;
  std::size_t end = 0;

  /// From the tensor's first element to its last. All of the storage for a layout other than Dense.
  static ByteRange of(const Tensor& tensor);
  std::size_t size() const { return end - start; }
};

/// A hash of each page of a storage, on any device, so that a part can be checked at the cost of that part.
class Fingerprint {
 public:
  explicit Fingerprint(const StorageImpl& storage);

  /// Reads the pages of `range` again, and says whether any has changed. One that has grown is read whole.
  bool update(const StorageImpl& storage, ByteRange range);

 private:
  std::size_t bytes_ = 0;
  std::vector<std::size_t> pages_;
};

}  // namespace opyard::detail::tracer
