#pragma once

// Sums of products of tensors whose dimensions have labels.

#include <cstdint>
#include <optional>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

using Labels = std::vector<std::int64_t>;

struct LabelledTensor {
  Tensor tensor;
  Labels labels;  ///< A different one for each dimension.
};

/// The product of `terms`, whose labels are below `label_count`, summed over the labels from `kept` on. The
/// result has a dimension for each of the others, in their order. Sizes of one label must broadcast. `path`
/// is as for `einsum`.
Tensor contract(std::vector<LabelledTensor> terms, std::int64_t kept, std::int64_t label_count,
                std::optional<IntList> path = {});

}  // namespace opyard::kernels::composite
