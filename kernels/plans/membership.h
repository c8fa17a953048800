#pragma once

#include <opyard/kernel/check.h>
#include <opyard/kernel/promotion.h>

#include "kernels/plans/arithmetic.h"

namespace opyard::kernels {

/// The dtype in which `isin` compares. Throws ArgumentError for one that it does not take.
inline ScalarType membership_dtype(const Tensor& elements, const Tensor& test_elements) {
  check_dtype("elements", elements.dtype(), dtypes::standard);
  check_dtype("test_elements", test_elements.dtype(), dtypes::standard);
  const Operand operands[] = {{"elements", elements}, {"test_elements", test_elements}};
  const ScalarType dtype = promoted_dtype(traits::any_dtype, operands);
  // A 0-dim integer must not wrap.
  return is_floating_point(dtype) ? dtype : promote(elements.dtype(), test_elements.dtype());
}

}  // namespace opyard::kernels
