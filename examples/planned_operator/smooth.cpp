// The CPU's fill for the operator of smooth.yaml. All its kernels are generated from this and the plan.

#include "planned_operator/smooth.h"

namespace signal_ops::kernels::cpu {

// NOLINTNEXTLINE(misc-use-internal-linkage): the generated source declares it.
void run(const SmoothPlan& plan, const Tensor& self, const Tensor& out) {
  visit_dtype<ScalarType::Float32 | ScalarType::Float64>(self.dtype(), [&]<class T>() {
    const Accessor<const T, 2> x(self);
    const Accessor<T, 2> y(out);
    parallel_for_each(x.size(0), x.size(1), [&](std::int64_t row) {
      Accumulator<T> mean = 0;
      for (std::int64_t i = 0; i < x.size(1); ++i) {
        mean = plan.decay * mean + (1 - plan.decay) * x(row, i);
        y(row, i) = static_cast<T>(mean);
      }
    });
  });
}

}  // namespace signal_ops::kernels::cpu
