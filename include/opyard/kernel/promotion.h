#pragma once

// PyTorch's type promotion. Dtypes fall into categories: bool, integer, floating point and complex. A 0-dim
// tensor beside one with dimensions, or a Scalar beside any tensor, counts only if its category is higher.

#include <opyard/tensor/dtype.h>

namespace opyard {

/// The smallest dtype that holds both, where a higher category holds a lower one. Throws
/// ArgumentError where PyTorch has none: for a float8 dtype beside any other, and for uint16, uint32 or
/// uint64 beside another integer or bool.
OPYARD_API ScalarType promote(ScalarType a, ScalarType b);

/// `weak` if its category is higher, and otherwise `strong`. A float keeps its precision as it becomes
/// complex.
OPYARD_API ScalarType promote_weakly(ScalarType strong, ScalarType weak);

/// Whether a result of the dtype `from` may be written to `to`, whose category must be no lower.
OPYARD_API bool can_cast(ScalarType from, ScalarType to);

}  // namespace opyard
