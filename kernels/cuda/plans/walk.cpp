#include "kernels/cuda/plans/walk.h"

#include <opyard/base/error.h>
#include <opyard/detail/format.h>

namespace opyard::kernels::cuda {

Walk::Walk(std::span<const LoopPlan::Loop> loops, int width) : columns_(loops[0].size), width_(width) {
  for (const LoopPlan::Loop& loop : loops) {
    if (count_ > 0 && loop.size == 1) continue;
    if (count_ == max_loops) {
      throw ArgumentError(
          fmt::format("a CUDA kernel takes at most {} dimensions that do not merge into their "
                      "neighbours. Rearrange the tensors on the CPU.",
                      max_loops));
    }
    const std::int64_t size = count_ == 0 ? parts_for(loop.size, width) : loop.size;
    loops_[count_++] = {Divider(size), loop.strides};
    size_ *= size;
  }
}

}  // namespace opyard::kernels::cuda
