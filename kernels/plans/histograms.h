#pragma once

#include <cstdint>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

void check_bincount(const Tensor& self, OptionalTensor weights, std::int64_t minlength);

/// The length of the result of `bincount`, for elements from `least` to `most`. It refuses a negative one.
std::int64_t counted_bins(std::int64_t least, std::int64_t most, std::int64_t minlength);

}  // namespace opyard::kernels
