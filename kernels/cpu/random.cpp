#include "kernels/plans/random.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/philox_loops.h"
#include "kernels/cpu/runs.h"

namespace opyard::kernels::cpu {
namespace {

struct Bernoulli {
  using Number = std::uint8_t;
  static constexpr int per_block = Uniform<float>::per_block;

  float p;

  void draw(Number* out, const RandomBlock& block) const {
    for (int i = 0; i < per_block; ++i) out[i] = block.fraction<float>(i) < p ? 1 : 0;
  }
};

template <class Distribution>
void fill(const Tensor& self, const Distribution& distribution, const std::optional<Generator>& generator) {
  using Number = typename Distribution::Number;
  constexpr std::int64_t per_block = Distribution::per_block;
  // Its blocks are a whole number of the steps of `fill_blocks`.
  constexpr std::int64_t batch = 1152;
  const std::int64_t numel = self.numel();
  if (numel == 0) return;
  const Dims strides[] = {row_major_strides(self.sizes()), Dims(self.strides())};
  const LoopPlan plan(self.sizes(), strides);
  const RandomStream stream = reserve(generator, (numel - 1) / per_block + 1);
  parallel_for_each((numel - 1) / batch + 1, batch, [&](std::int64_t index) {
    const std::int64_t first = index * batch;
    const std::int64_t count = std::min(batch, numel - first);
    Number numbers[batch];
    const bool is_direct = count == batch && self.is_contiguous() && self.dtype() == dtype_of<Number>;
    RandomBlock blocks[batch / per_block];
    const std::int64_t block_count = (count - 1) / per_block + 1;
    fill_blocks(blocks, stream, first / per_block, block_count);
    draw_blocks(is_direct ? static_cast<Number*>(element_at(self, first)) : numbers, distribution, blocks,
                block_count);
    if (is_direct) return;
    if (self.is_contiguous()) {
      convert({element_at(self, first), self.dtype(), 0}, {numbers, dtype_of<Number>, 0}, 1, count);
      return;
    }
    // Runs may be short, so all are converted at once.
    TileBuffer buffer;
    const Patch drawn = buffer.load({numbers, dtype_of<Number>, 0}, self.dtype(), self.dtype(), 1, count);
    for_each_run(plan, first, first + count, [&](const PerOperand& at, std::int64_t length) {
      void* const run = static_cast<std::byte*>(drawn.data) + (at[0] - first) * element_size(drawn.dtype);
      convert({element_at(self, at[1]), self.dtype(), 0, plan.columns().strides[1]}, {run, drawn.dtype, 0}, 1,
              length);
    });
  });
}

}  // namespace

void run(const DrawPlan& plan, const Tensor& self) {
  std::visit([&](const auto& distribution) { fill(self, distribution, plan.generator); }, plan.distribution);
}

void run(const BernoulliPlan& plan, const Tensor& self) { fill(self, Bernoulli{plan.p}, plan.generator); }

}  // namespace opyard::kernels::cpu
