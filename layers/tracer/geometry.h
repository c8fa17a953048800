#pragma once

#include <cstdint>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::detail::tracer {

/// A tensor's sizes, strides and offset in its storage.
struct Geometry {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;
  std::int64_t offset = 0;

  static Geometry of(const Tensor& tensor) {
    const IntList sizes = tensor.sizes();
    const IntList strides = tensor.strides();
    return {{sizes.begin(), sizes.end()}, {strides.begin(), strides.end()}, tensor.storage_offset()};
  }
  bool fits(const Tensor& tensor) const {
    return tensor.sizes() == sizes && tensor.strides() == strides && tensor.storage_offset() == offset;
  }
};

}  // namespace opyard::detail::tracer
