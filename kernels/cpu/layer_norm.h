#pragma once

#include <cstdint>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

/// Where loops that may write over their input can read `input`, with the strides of `out`: in itself, or as
/// a copy in `out`. That is dense, and has its shape.
const void* in_layout_of(const Tensor& out, const Tensor& input);

/// A layer norm of the contiguous `out`, which has elements, with a row for each mean. A weight and a bias
/// serve `plane` adjacent elements, and `groups` rows in turn have their own.
void normalize_layers(const Tensor& input, OptionalTensor weight, OptionalTensor bias, const Tensor& out,
                      const Tensor& means, const Tensor& inverse_deviations, double eps,
                      std::int64_t groups = 1, std::int64_t plane = 1);

}  // namespace opyard::kernels::cpu
