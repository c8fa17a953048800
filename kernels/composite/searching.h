#pragma once

// The steps of `unique_dim`, between which a backend orders the rows in its own way.

#include <cstdint>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// A matrix with a row for each slice of `self` along `dim`. It checks both.
Tensor slices_as_rows(const Tensor& self, std::int64_t dim);

/// One slice for each run of equal `rows`, the run of each row, and the length of each run. The rows are
/// taken in `order`, if that is defined.
std::tuple<Tensor, Tensor, Tensor> runs_of_slices(const Tensor& self, std::int64_t dim, const Tensor& rows,
                                                  const Tensor& order);

}  // namespace opyard::kernels::composite
