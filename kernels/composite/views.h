#pragma once

// The views that other composite kernels take without a call through the dispatcher.

#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// A view of `length` indices along `dim`, `step` apart from `start` on. The caller keeps them in range.
Tensor part_of(const Tensor& self, std::size_t dim, std::int64_t start, std::int64_t length,
               std::int64_t step = 1);

Tensor select(const Tensor& self, std::int64_t dim, std::int64_t index);
Tensor slice(const Tensor& self, std::int64_t dim, std::optional<std::int64_t> start,
             std::optional<std::int64_t> end, std::int64_t step);

}  // namespace opyard::kernels::composite
