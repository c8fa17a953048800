#include "kernels/cuda/copies.h"
#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/plans/random.h"

namespace opyard::kernels::cuda {
namespace {

/// Each thread draws one block.
template <class Distribution>
void draw(const Tensor& self, const Distribution& distribution, const std::optional<Generator>& generator) {
  constexpr int per_block = Distribution::per_block;
  const std::int64_t numel = self.numel();
  if (numel == 0) return;
  const Tensor drawn = self.is_contiguous() ? self : make_scratch(self.sizes(), self.dtype());
  const Elements to = Elements::of(drawn);
  const std::int64_t blocks = parts_for(numel, per_block);
  const RandomStream stream = reserve(generator, blocks);
  launch_each(blocks, [=] __device__(std::int64_t i) {
    Pack<typename Distribution::Number, per_block> numbers;
    distribution.draw(numbers.elements, stream[i]);
    const std::int64_t left = numel - i * per_block;
    to.store(numbers, i * per_block, 1, left < per_block ? static_cast<int>(left) : per_block);
  });
  if (!drawn.is_same(self)) copy_converting(self, drawn);
}

}  // namespace

void run(const DrawPlan& plan, const Tensor& self) {
  std::visit([&](const auto& distribution) { draw(self, distribution, plan.generator); }, plan.distribution);
}

}  // namespace opyard::kernels::cuda
