#pragma once

#include <cstdint>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// How many sequences reach each step of `data`, which is the argument `name`. Throws ArgumentError unless
/// those are positive, descend, and add up to its rows.
std::vector<std::int64_t> read_batch_sizes(std::string_view name, const Tensor& data,
                                           const Tensor& batch_sizes);

}  // namespace opyard::kernels::composite
