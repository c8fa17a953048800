#pragma once

// The indexing operators that are special cases of others.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels::composite {

Tensor embedding(const Tensor& weight, const Tensor& indices, std::int64_t padding_idx,
                 bool scale_grad_by_freq, bool sparse);
Tensor scatter_value(const Tensor& self, std::int64_t dim, const Tensor& index, Scalar value);
Tensor index_add(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source,
                 Scalar alpha);

/// `scatter_add` on behalf of `op`, which has checked all but the bounds of its argument `name`.
Tensor scatter_sums(std::string_view name, const Tensor& self, std::size_t dim, const Tensor& index,
                    const Tensor& src);

/// `index` on the device of `indexed`. A CPU tensor may mix with others only while it has no dimension.
Tensor moved_beside(const Tensor& index, const Tensor& indexed);

}  // namespace opyard::kernels::composite
