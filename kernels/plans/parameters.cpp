#include "kernels/plans/parameters.h"

#include <opyard/kernel/check.h>

namespace opyard::kernels {

void describe_with_parameters(ElementwisePlan& plan, Traits traits, std::span<const Operand> operands,
                              std::size_t inputs) {
  switch (inputs) {
    case 1: plan.describe(traits, {operands[0]}); break;
    case 2: plan.describe(traits, {operands[0], operands[1]}); break;
    default: plan.describe(traits, {operands[0], operands[1], operands[2]});
  }
  const DtypeSet taken = is_complex(plan.promoted) ? dtypes::standard | dtypes::complex : dtypes::standard;
  for (const Operand& parameter : operands.subspan(inputs)) {
    check_dtype(parameter.name, parameter.dtype(), taken);
    check_fits(parameter, computed_dtype(plan.promoted));
  }
}

}  // namespace opyard::kernels
