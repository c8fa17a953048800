#pragma once

#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::cpu {

std::tuple<Tensor, Tensor> fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                           double dropout_p, bool is_causal, OptionalTensor attn_mask,
                                           std::optional<double> scale);

}  // namespace opyard::kernels::cpu
