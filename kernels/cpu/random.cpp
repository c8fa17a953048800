#include "kernels/cpu/random.h"

#include <algorithm>

#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/copies.h"
#include "kernels/cpu/patch.h"
#include "kernels/plans/random.h"

namespace opyard::kernels::cpu {
namespace {

template <class Distribution>
void fill(const Tensor& self, const Distribution& distribution, const std::optional<Generator>& generator) {
  using Number = typename Distribution::Number;
  constexpr std::int64_t per_block = Distribution::per_block;
  constexpr std::int64_t batch = 1024;
  const std::int64_t numel = self.numel();
  if (numel == 0) return;
  const Tensor out = self.is_contiguous() ? self : make_tensor(self.sizes(), self.dtype());
  const RandomStream stream = reserve(generator, (numel - 1) / per_block + 1);
  parallel_for_each((numel - 1) / batch + 1, batch, [&](std::int64_t index) {
    const std::int64_t first = index * batch;
    const std::int64_t count = std::min(batch, numel - first);
    Number numbers[batch];
    for (std::int64_t i = 0; i * per_block < count; ++i) {
      distribution.draw(numbers + i * per_block, stream[first / per_block + i]);
    }
    convert({element_at(out, first), out.dtype(), count}, {numbers, dtype_of<Number>, count}, 1, count);
  });
  if (!out.is_same(self)) assign(self, out, false);
}

}  // namespace

Tensor uniform(const Tensor& self, double from, double to, const std::optional<Generator>& generator) {
  meta::uniform(self, from, to, generator);
  visit_reals<Uniform>(
      self.dtype(), [&](const auto& reals) { fill(self, reals, generator); }, from, to - from,
      last_before(from, to, self.dtype()));
  return self;
}

Tensor normal(const Tensor& self, double mean, double deviation, const std::optional<Generator>& generator) {
  meta::normal(self, mean, deviation, generator);
  visit_reals<Normal>(
      self.dtype(), [&](const auto& reals) { fill(self, reals, generator); }, mean, deviation);
  return self;
}

Tensor random_integers(const Tensor& self, std::int64_t from, std::optional<std::int64_t> to,
                       const std::optional<Generator>& generator) {
  meta::random_integers(self, from, to, generator);
  fill(self, integers_between(from, to, self.dtype()), generator);
  return self;
}

}  // namespace opyard::kernels::cpu
