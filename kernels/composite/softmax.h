#pragma once

#include <cstdint>
#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype);
Tensor log_softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype);

}  // namespace opyard::kernels::composite
