#pragma once

// PyTorch's type promotion. Dtypes fall into three categories: bool, integer and floating point. A 0-dim
// tensor beside one with dimensions, or a Scalar beside any tensor, counts only if its category is higher.

#include <opyard/tensor/dtype.h>

namespace opyard::kernels {

/// The smallest dtype that holds both, where a higher category holds a lower one.
ScalarType promote(ScalarType a, ScalarType b);

/// `weak` if its category is higher, and otherwise `strong`.
ScalarType promote_weakly(ScalarType strong, ScalarType weak);

/// Whether a result of the dtype `from` may be written to `to`, whose category must be no lower.
bool can_cast(ScalarType from, ScalarType to);

}  // namespace opyard::kernels
