#pragma once

// The rules of attention. All throw ArgumentError.

#include <optional>
#include <string_view>
#include <tuple>

#include <opyard/kernel/dims.h>
#include <opyard/tensor/tensor.h>

namespace opyard::kernels {

/// With `shares_heads`, the heads of `key` and `value` must each divide those of `query`.
void check_attention(const Tensor& query, const Tensor& key, const Tensor& value, OptionalTensor attn_mask,
                     bool shares_heads);

/// The factor of the scores: `scale`, or its default.
double attention_scale(const Tensor& query, std::optional<double> scale);

/// The dimensions of the result, innermost first. They lie as those of `query` do, if its features are
/// adjacent, so that heads which were cut from one tensor can be joined by a view.
Dims attention_order(const Tensor& query);

namespace meta {

std::tuple<Tensor, Tensor> fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                           double dropout_p, bool is_causal, OptionalTensor attn_mask,
                                           std::optional<double> scale);

}  // namespace meta
}  // namespace opyard::kernels
