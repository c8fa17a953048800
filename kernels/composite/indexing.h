#pragma once

// For the composite kernels that scatter.

#include <cstddef>
#include <string_view>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// `scatter_add` for an operator that has checked all but the bounds of its argument `name`.
Tensor scatter_sums(std::string_view name, const Tensor& self, std::size_t dim, const Tensor& index,
                    const Tensor& src);

/// The vector `index` of slices of `self` along `dim`, as positions for a scatter of `source`.
Tensor slice_positions(const Tensor& self, std::int64_t dim, const Tensor& index, const Tensor& source);

/// `index` on the device of `indexed`. A CPU tensor may mix with others only while it has no dimension.
Tensor moved_beside(const Tensor& index, const Tensor& indexed);

}  // namespace opyard::kernels::composite
