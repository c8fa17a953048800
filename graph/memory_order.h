#pragma once

// An export counts on the strides of its example: it turns `reshape` into `view`, drops `contiguous`, and may
// call `as_strided`. These compare a tensor with that example, at any sizes.

#include <cstdint>
#include <vector>

#include "layers/tracer/geometry.h"

namespace opyard::detail::tracer {

class MemoryOrder {
 public:
  explicit MemoryOrder(const Geometry& example);

  /// Whether the example itself is dense, and starts its storage.
  bool is_plain() const { return is_plain_; }
  /// Whether the tensor is dense, with its dimensions in this order.
  bool holds_for(const Tensor& tensor) const { return holds_for(tensor.sizes(), tensor.strides()); }
  /// One for which it holds. Gradients flow through it.
  Tensor copy_of(const Tensor& tensor) const;

 private:
  bool holds_for(IntList sizes, IntList strides) const;

  std::vector<std::int64_t> dims_;  ///< From the outermost.
  bool is_plain_;
};

}  // namespace opyard::detail::tracer
