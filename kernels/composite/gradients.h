#pragma once

// The backward operators, for every backend. They call only operators that have derivatives, and write to
// nothing, so that they can be differentiated in turn.

#include <cstdint>
#include <string_view>
#include <vector>

#include <opyard/value/scalar.h>

namespace opyard::kernels {
namespace composite {

Tensor embedding_backward(const Tensor& grad_output, const Tensor& indices, std::int64_t num_weights,
                          std::int64_t padding_idx, bool scale_grad_by_freq);
Tensor select_backward(const Tensor& grad_output, IntList input_sizes, std::int64_t dim, std::int64_t index);
Tensor slice_backward(const Tensor& grad_output, IntList input_sizes, std::int64_t dim, std::int64_t start,
                      std::int64_t end, std::int64_t step);

}  // namespace composite

}  // namespace opyard::kernels
