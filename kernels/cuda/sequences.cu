#include "kernels/cuda/device/launch.h"
#include "kernels/cuda/device/packs.h"
#include "kernels/plans/sequences.h"

namespace opyard::kernels::cuda {
namespace {

template <class Function>
void generate(const Tensor& result, const Function& value) {
  const Elements to = Elements::of(result);
  launch_each(result.numel(), [=] __device__(std::int64_t i) { to.set(i, value(i)); });
}

}  // namespace

void run(const SequencePlan& plan, const Tensor& out) {
  if (out.numel() > 0) std::visit([&](const auto& formula) { generate(out, formula); }, plan.formula);
}

}  // namespace opyard::kernels::cuda
