#pragma once

// The reductions that are special cases of others, and the comparisons of whole tensors.

#include <cstdint>
#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor sum(const Tensor& self, std::optional<ScalarType> dtype);
Tensor mean(const Tensor& self, std::optional<ScalarType> dtype);
Tensor var(const Tensor& self, std::optional<IntList> dim, bool unbiased, bool keepdim);
Tensor max(const Tensor& self);
Tensor min(const Tensor& self);
Tensor any(const Tensor& self);
Tensor any_dim(const Tensor& self, std::int64_t dim, bool keepdim);
Tensor all(const Tensor& self);
Tensor all_dim(const Tensor& self, std::int64_t dim, bool keepdim);

bool equal(const Tensor& self, const Tensor& other);
bool allclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan);

}  // namespace opyard::kernels::composite
