#include "kernels/cpu/copies.h"

#include <algorithm>
#include <cstring>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/tiles.h"
#include "kernels/plans/copies.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

/// Fills `out`, of any strides, by reading `source` from `offset` on, with strides that may be negative.
void copy_tiles(const Tensor& out, const Tensor& source, const Dims& source_strides, std::int64_t offset) {
  const Dims strides[] = {broadcast_strides(out, out.sizes().size()), source_strides};
  const LoopPlan plan(out.sizes(), strides);
  const std::int64_t columns = std::min(plan.columns().size, TileBuffer::capacity);
  const Tiling tiles(plan, TileBuffer::capacity / columns, columns);
  parallel_for_each(tiles.size(), tiles.tile_area(), [&](std::int64_t index) {
    Tile tile = tiles[index];
    tile.offsets[1] += offset;
    convert(patch_of(out, 0, plan, tile), patch_of(source, 1, plan, tile), tile.rows, tile.columns);
  });
}

bool has_adjacent_elements(const Tensor& tensor) {
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) {
    if (tensor.size(dim) > 1 && tensor.stride(dim) == 1) return true;
  }
  return false;
}

void copy_disjoint(const Tensor& out, const Tensor& source) {
  if (has_adjacent_elements(out)) {
    copy_converting(out, source);
  } else {
    copy_tiles(out, source, broadcast_strides(source, out.sizes().size()), 0);
  }
}

/// Fills the contiguous `out` with a triangle of each matrix in `self`, and zeros.
void keep_triangle(const Tensor& out, const Tensor& self, std::int64_t diagonal, Triangle kept) {
  if (out.numel() == 0) return;
  copy_converting(out, self);
  const std::int64_t rows = out.size(-2);
  const std::int64_t columns = out.size(-1);
  const bool lower = kept == Triangle::Lower;
  const std::int64_t shift = std::clamp(diagonal, -rows, columns) + (lower ? 1 : 0);
  const std::size_t item_size = element_size(out.dtype());
  parallel_for_each(out.numel() / columns, columns, [&](std::int64_t row) {
    const std::int64_t edge = std::clamp<std::int64_t>(row % rows + shift, 0, columns);
    std::memset(element_at(out, row * columns + (lower ? edge : 0)), 0,
                (lower ? columns - edge : edge) * item_size);
  });
}

}  // namespace

Tensor assign(const Tensor& self, const Tensor& src, bool /*non_blocking*/) {
  check_copy(self, src);
  const std::int64_t numel = self.numel();
  if (numel == 0) return self;
  if (numel <= grain_size && src.numel() == numel && src.dtype() == self.dtype() && self.is_contiguous() &&
      src.is_contiguous()) {
    std::memmove(self.raw_data(), src.raw_data(), numel * element_size(self.dtype()));
  } else if (may_overlap(self, src)) {
    const Tensor saved = make_like(src, src.dtype(), src.device());
    copy_converting(saved, src);
    copy_disjoint(self, saved);
  } else {
    copy_disjoint(self, src);
  }
  return self;
}

void run(const ClonePlan& /*plan*/, const Tensor& self, const Tensor& out) { copy_converting(out, self); }

Tensor flip(const Tensor& self, IntList dims) {
  Tensor out = meta::flip(self, dims);
  if (out.numel() == 0) return out;
  const auto [strides, offset] = flipped_layout(self, dims);
  copy_tiles(out, self, strides, offset);
  return out;
}

Tensor tril(const Tensor& self, std::int64_t diagonal) {
  Tensor out = meta::tril(self, diagonal);
  keep_triangle(out, self, diagonal, Triangle::Lower);
  return out;
}

Tensor triu(const Tensor& self, std::int64_t diagonal) {
  Tensor out = meta::triu(self, diagonal);
  keep_triangle(out, self, diagonal, Triangle::Upper);
  return out;
}

}  // namespace opyard::kernels::cpu
