#pragma once

// The whole layers to which PyTorch's attention modules turn when they need no gradient.

#include <cstdint>
#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

std::tuple<Tensor, Tensor> multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                                std::int64_t embed_dim, std::int64_t num_head,
                                                const Tensor& qkv_weight, const Tensor& qkv_bias,
                                                const Tensor& proj_weight, const Tensor& proj_bias,
                                                OptionalTensor mask, bool need_weights,
                                                bool average_attn_weights,
                                                std::optional<std::int64_t> mask_type);

Tensor encoder_layer(const Tensor& src, std::int64_t embed_dim, std::int64_t num_heads,
                     const Tensor& qkv_weight, const Tensor& qkv_bias, const Tensor& proj_weight,
                     const Tensor& proj_bias, bool use_gelu, bool norm_first, double eps,
                     const Tensor& norm_weight_1, const Tensor& norm_bias_1, const Tensor& norm_weight_2,
                     const Tensor& norm_bias_2, const Tensor& ffn_weight_1, const Tensor& ffn_bias_1,
                     const Tensor& ffn_weight_2, const Tensor& ffn_bias_2, OptionalTensor mask,
                     std::optional<std::int64_t> mask_type);

}  // namespace opyard::kernels::composite
