#include "kernels/cpu/tiles.h"

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/boxes.h"

namespace opyard::kernels::cpu {

void copy_strided(IntList sizes, const Strided& target, const Strided& source) {
  const Dims strides[] = {target.strides, source.strides};
  const LoopPlan plan(sizes, strides);
  const bool is_transposed = has_transposed_operand(plan);
  // Long runs are copied fastest whole. A box of short ones may take several passes, so it stays in the
  // cache.
  const bool takes_passes = is_transposed || (plan.columns().size < 64 && plan.loops().size() > 2);
  const Boxes boxes(plan, takes_passes ? TileBuffer::capacity : grain_size);
  const PerSide to_strides = boxes.strides_of(0);
  const PerSide from_strides = boxes.strides_of(1);
  // Rows far apart compete for the same lines of the cache, so a box is turned where they are close.
  const bool is_turned_apart =
      is_transposed && boxes.whole_sides() == 0 && boxes.sides()[0] <= 64 && TileBuffer::holds(source.dtype);
  parallel_for_each(boxes.size(), boxes.volume(), [&](std::int64_t index) {
    const Box box = boxes[index];
    const auto first_of = [&](const Strided& side, std::size_t operand) {
      return static_cast<std::byte*>(side.data) +
             box.offsets[operand] * static_cast<std::int64_t>(element_size(side.dtype));
    };
    BoxPatch from{first_of(source, 1), source.dtype, from_strides};
    TileBuffer buffer;
    if (is_turned_apart) {
      const BoxPatch turned{buffer.patch(from.dtype, 0).data, from.dtype, dense_strides(box.sizes)};
      convert_box(turned, from, box.sizes);
      from = turned;
    }
    convert_box({first_of(target, 0), target.dtype, to_strides}, from, box.sizes);
  });
}

void copy_converting(const Tensor& out, const Tensor& source) {
  const std::int64_t numel = out.numel();
  if (numel == 0) return;
  const bool is_one_element = source.numel() == 1;
  if (out.is_contiguous() && (is_one_element || (source.numel() == numel && source.is_contiguous()))) {
    const std::int64_t step = is_one_element ? 0 : 1;
    parallel_for(0, numel, grain_size, [&](std::int64_t first, std::int64_t end) {
      convert({element_at(out, first), out.dtype(), 0},
              {element_at(source, first * step), source.dtype(), 0, step}, 1, end - first);
    });
    return;
  }
  const std::size_t ndim = out.sizes().size();
  copy_strided(out.sizes(), {out.raw_data(), out.dtype(), broadcast_strides(out, ndim)},
               {source.raw_data(), source.dtype(), broadcast_strides(source, ndim)});
}

}  // namespace opyard::kernels::cpu
