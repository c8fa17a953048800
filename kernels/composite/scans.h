#pragma once

#include <cstdint>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// Tensors of one shape, whose elements at one position belong together.
using ScanItems = std::vector<Tensor>;

/// Each item along `dim`, which is not negative, combined with all before it. `combine` must be associative.
/// It takes linear work, in a logarithmic number of calls. Lines of one item or none are returned as they
/// are.
ScanItems associative_scan(const ScanItems& items, std::int64_t dim,
                           ScanItems (*combine)(const ScanItems& earlier, const ScanItems& later));

}  // namespace opyard::kernels::composite
