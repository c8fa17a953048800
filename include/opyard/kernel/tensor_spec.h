#pragma once

// How a plan describes a result. See docs/codegen.md.

#include <cstdint>

#include <opyard/kernel/dims.h>
#include <opyard/tensor/memory.h>

namespace opyard {

/// Which inputs a fill may find to be the very elements of its result, as `self` is in an in-place call. Any
/// other overlap goes through a temporary.
enum class Overwrites : std::uint8_t { Nothing, FirstInput, AnyInput };

/// A tensor that does not exist yet.
struct OPYARD_API TensorSpec {
  TensorSpec() = default;
  /// A contiguous one.
  TensorSpec(IntList shape, ScalarType type, Device where) : sizes(shape), dtype(type), device(where) {}
  /// Throws ArgumentError for Preserve, and for a format of another number of dimensions.
  TensorSpec(IntList shape, ScalarType type, Device where, MemoryFormat format);
  /// With the shape, dtype and device of `model`. It has the same strides if `model` is dense, and otherwise
  /// their order.
  explicit TensorSpec(const Tensor& model);

  /// Makes it dense, with its dimensions in memory in `order`, innermost first.
  void set_order(IntList order);

  /// Its elements are not set.
  Tensor allocate() const {
    return strides.empty() ? make_tensor(sizes, dtype, device)
                           : make_strided_tensor(sizes, strides, dtype, device);
  }

  Dims sizes;
  Dims strides;  ///< Empty for contiguous. They are for a new result: an `out` keeps its own.
  ScalarType dtype = ScalarType::Float32;
  Device device;
  Overwrites overwrites = Overwrites::Nothing;
};

}  // namespace opyard
