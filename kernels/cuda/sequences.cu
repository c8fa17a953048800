#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/cuda/sequences.h"

namespace opyard::kernels::cuda {
namespace {

template <class Function>
void generate(const Tensor& result, const Function& value) {
  const Elements to = Elements::of(result);
  launch_each(result.numel(), [=] __device__(std::int64_t i) { to.set(i, value(i)); });
}

}  // namespace

void fill_sequence(const Sequence& sequence) {
  std::visit([&](const auto& formula) { generate(sequence.result, formula); }, sequence.formula);
}

}  // namespace opyard::kernels::cuda
