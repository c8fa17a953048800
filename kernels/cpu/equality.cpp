// `equal`, which stops at the first difference.

#include <algorithm>
#include <atomic>
#include <cstring>

#include <aten/kernels/reductions.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"

namespace opyard::kernels::cpu {
namespace {

template <class T>
bool has_equal_floats(const void* left, const void* right, std::int64_t count) {
  using Floats [[gnu::vector_size(16)]] = T;
  constexpr std::int64_t lanes = sizeof(Floats) / sizeof(T);
  const T* const a = static_cast<const T*>(left);
  const T* const b = static_cast<const T*>(right);
  decltype(Floats{} != Floats{}) differ = {};
  std::int64_t i = 0;
#pragma GCC unroll 4
  for (; i + lanes <= count; i += lanes) {
    Floats x;
    Floats y;
    std::memcpy(&x, a + i, sizeof(x));
    std::memcpy(&y, b + i, sizeof(y));
    differ |= x != y;
  }
  for (; i < count; ++i) differ[0] |= a[i] != b[i];
  for (std::int64_t lane = 1; lane < lanes; ++lane) differ[0] |= differ[lane];
  return differ[0] == 0;
}

/// Halves are equal if their bits are and they are not NaN, or if both are zeros.
bool has_equal_halves(const void* left, const void* right, std::int64_t count, std::int16_t infinity) {
  const auto* const a = static_cast<const std::int16_t*>(left);
  const auto* const b = static_cast<const std::int16_t*>(right);
  std::int16_t differ = 0;
#pragma omp simd reduction(| : differ)
  for (std::int64_t i = 0; i < count; ++i) {
    const auto size = static_cast<std::int16_t>((a[i] | b[i]) & 0x7FFF);
    differ |= static_cast<std::int16_t>((size == 0 ? 0 : a[i] ^ b[i]) | (size > infinity ? 1 : 0));
  }
  return differ == 0;
}

/// Bools must be 0 or 1.
bool has_equal_elements(ScalarType dtype, const void* a, const void* b, std::int64_t count) {
  switch (dtype) {
    case ScalarType::Float16: return has_equal_halves(a, b, count, 0x7C00);
    case ScalarType::BFloat16: return has_equal_halves(a, b, count, 0x7F80);
    case ScalarType::Float32: return has_equal_floats<float>(a, b, count);
    case ScalarType::Float64: return has_equal_floats<double>(a, b, count);
    case ScalarType::Complex64: return has_equal_floats<float>(a, b, 2 * count);
    case ScalarType::Complex128: return has_equal_floats<double>(a, b, 2 * count);
    default: return std::memcmp(a, b, count * element_size(dtype)) == 0;
  }
}

}  // namespace

bool equal(const Tensor& self, const Tensor& other) {
  const ScalarType dtype = self.dtype();
  if (self.sizes() != other.sizes() || self.numel() == 0 || other.dtype() != dtype ||
      other.device() != self.device() || !(dtypes::standard | dtypes::complex).contains(dtype))
    return composite::equal(self, other);
  const Dims strides[] = {Dims(self.strides()), Dims(other.strides())};
  const LoopPlan plan(self.sizes(), strides);
  const std::int64_t area = TileBuffer::capacity / 2;
  const std::int64_t width = std::min(plan.columns().size, plan.rows().strides[1] == 1 ? 32 : area);
  const Tiling tiles(plan, area / width, width);
  // Relaxed, since it only ends the search early. The end of the loop publishes it.
  std::atomic<bool> differ = false;
  parallel_for(0, tiles.size(), 2 * grain_size / tiles.tile_area(),
               [&](std::int64_t index, std::int64_t end) {
                 TileBuffer buffers[2];
                 for (; index < end && !differ.load(std::memory_order_relaxed); ++index) {
                   const Tile tile = tiles[index];
                   const auto dense = [&](const Tensor& tensor, std::size_t i) {
                     Patch patch = patch_of(tensor, i, plan, tile);
                     const bool is_dense =
                         patch.column_stride == 1 && (tile.rows == 1 || patch.row_stride == tile.columns);
                     if (is_dense && dtype != ScalarType::Bool) return patch.data;
                     if (dtype == ScalarType::Bool)
                       patch.dtype = ScalarType::UInt8;  // Converted, any true byte is 1.
                     return buffers[i].load(patch, dtype, dtype, tile.rows, tile.columns).data;
                   };
                   if (!has_equal_elements(dtype, dense(self, 0), dense(other, 1), tile.rows * tile.columns))
                     differ.store(true, std::memory_order_relaxed);
                 }
               });
  return !differ;
}

}  // namespace opyard::kernels::cpu
