#pragma once

#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    OptionalTensor attn_mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa);

/// For a backend with no kernel that fuses the steps.
std::tuple<Tensor, Tensor> fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                           double dropout_p, bool is_causal, OptionalTensor attn_mask,
                                           std::optional<double> scale);
std::tuple<Tensor, Tensor, Tensor> fused_attention_backward(const Tensor& grad_out, const Tensor& query,
                                                            const Tensor& key, const Tensor& value,
                                                            const Tensor& out, const Tensor& logsumexp,
                                                            double dropout_p, bool is_causal,
                                                            OptionalTensor attn_mask,
                                                            std::optional<double> scale);

Tensor safe_softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype);

}  // namespace opyard::kernels::composite
