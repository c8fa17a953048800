#include "kernels/cpu/staged_elements.h"

#include <opyard/kernel/parallel.h>
#include <opyard/kernel/tensor_spec.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/tiles.h"

namespace opyard::kernels::cpu {

void StagedElements::make_room(std::optional<MemoryFormat> format) {
  TensorSpec layout = format ? TensorSpec(sizes(), dtype_, {}, *format) : TensorSpec(tensor_);
  if (layout.strides.empty()) {
    Dims row_major;
    for (std::int64_t dim = tensor_.dim() - 1; dim >= 0; --dim) row_major.push_back(dim);
    layout.set_order(row_major);
  }
  strides_ = layout.strides;
  memory_.reserve(tensor_.numel(), static_cast<std::int64_t>(element_size(dtype_)));
  data_ = memory_.data();
}

void StagedElements::copy(bool loads) const {
  // The target is operand 0.
  const std::size_t staged = loads ? 0 : 1;
  Dims both[2];
  both[staged] = strides_;
  both[1 - staged].assign(tensor_.strides());
  const LoopPlan plan(sizes(), both);
  const Tiling tiles = buffered_tiles(plan);
  parallel_for_each(tiles.size(), tiles.tile_area(), [&](std::int64_t index) {
    const Tile tile = tiles[index];
    const Patch own = patch_of(tensor_, 1 - staged, plan, tile);
    const Patch dense{memory_.data() + tile.offsets[staged] * element_size(dtype_), dtype_,
                      plan.rows().strides[staged], plan.columns().strides[staged]};
    convert(loads ? dense : own, loads ? own : dense, tile.rows, tile.columns);
  });
}

}  // namespace opyard::kernels::cpu
