#include "kernels/cpu/complex_pairs.h"

#include <opyard/kernel/map_elements.h>

#include "kernels/plans/dtype_groups.h"

namespace opyard::kernels::cpu {

void run(const PointwisePlan<functors::Compose>& plan, const Tensor& out) {
  visit_dtype<wide_floats>(real_dtype(plan.promoted), [&]<class T>() {
    map_elements<Complex<T>, T, T>(out, {*plan.operands[0].tensor, *plan.operands[1].tensor},
                                   [](T real, T imag) { return Complex<T>(real, imag); });
  });
}

}  // namespace opyard::kernels::cpu
