#pragma once

// The CPU kernels that move elements. Their rules are in kernels/plans/shapes.h.

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

Tensor assign(const Tensor& self, const Tensor& src, bool non_blocking);
Tensor flip(const Tensor& self, IntList dims);
Tensor tril(const Tensor& self, std::int64_t diagonal);
Tensor triu(const Tensor& self, std::int64_t diagonal);

}  // namespace opyard::kernels::cpu
