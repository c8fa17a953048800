#pragma once

// Vector loops take only adjacent elements of the type that they compute in. Whatever else a tile holds is
// first converted into a buffer that stays in the cache, so no loop is compiled per stride or pair of dtypes.

#include <cstddef>
#include <cstdint>

#include <opyard/kernel/element.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

/// The widest vector that a loop uses.
inline constexpr std::size_t max_vector_bytes = 64;

/// Where the elements of a rectangle lie. Strides are in elements.
struct Patch {
  void* data;
  ScalarType dtype;
  std::int64_t row_stride;
  std::int64_t column_stride = 1;
};

/// The element of `tensor` that lies `offset` after its first.
inline void* element_at(const Tensor& tensor, std::int64_t offset) {
  return static_cast<std::byte*>(tensor.raw_data()) + offset * element_size(tensor.dtype());
}

/// The part of `tensor`, which is that operand of the plan, that a tile covers.
inline Patch patch_of(const Tensor& tensor, std::size_t operand, const LoopPlan& plan, const Tile& tile) {
  return {element_at(tensor, tile.offsets[operand]), tensor.dtype(), plan.rows().strides[operand],
          plan.columns().strides[operand]};
}

/// Copies a rectangle, converting as `element_cast` does.
void convert(const Patch& to, const Patch& from, std::int64_t rows, std::int64_t columns);

/// Room for a tile of any dtype but complex128.
class TileBuffer {
 public:
  static constexpr std::int64_t capacity = 2048;

  static bool holds(ScalarType dtype) { return element_size(dtype) <= sizeof(double); }

  /// Its own memory, as dense rows of `columns` elements.
  Patch patch(ScalarType dtype, std::int64_t columns) { return {bytes_, dtype, columns}; }

  /// Fills it with a rectangle, converted first to `via` and then to `dtype`.
  Patch load(const Patch& from, ScalarType via, ScalarType dtype, std::int64_t rows, std::int64_t columns);

 private:
  alignas(64) std::byte bytes_[capacity * sizeof(double)];
};

}  // namespace opyard::kernels::cpu
