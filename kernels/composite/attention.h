#pragma once

#include <optional>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    OptionalTensor attn_mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa);

}  // namespace opyard::kernels::composite
