#pragma once

#include <cstdint>
#include <optional>

#include <opyard/tensor/tensor.h>
#include <opyard/value/generator.h>

namespace opyard::kernels::cuda {

Tensor uniform(const Tensor& self, double from, double to, const std::optional<Generator>& generator);
Tensor normal(const Tensor& self, double mean, double deviation, const std::optional<Generator>& generator);
Tensor random_integers(const Tensor& self, std::int64_t from, std::optional<std::int64_t> to,
                       const std::optional<Generator>& generator);

}  // namespace opyard::kernels::cuda
