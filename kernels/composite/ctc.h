#pragma once

// What the kernels of the CTC loss share with its derivative.

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// The results of `_ctc_loss`, from other operators and frame by frame. They have gradients of any order.
std::tuple<Tensor, Tensor> ctc_recursion(const Tensor& log_probs, const Tensor& targets,
                                         IntList input_lengths, IntList target_lengths, std::int64_t blank,
                                         bool zero_infinity);

/// The elements of the argument `name`, read on the host.
std::vector<std::int64_t> ctc_lengths(std::string_view name, const Tensor& lengths);

/// An int64 tensor of one dimension.
Tensor ctc_tensor_of(IntList values, Device device);

}  // namespace opyard::kernels::composite
