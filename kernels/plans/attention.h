#pragma once

// The plan of attention, and the checks that its composites share.

#include <optional>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// With `shares_heads`, the heads of `key` and `value` must each divide those of `query`.
void check_attention(const Tensor& query, const Tensor& key, const Tensor& value, OptionalTensor attn_mask,
                     bool shares_heads);

/// The factor of the scores: `scale`, or its default.
double attention_scale(const Tensor& query, std::optional<double> scale);

/// The dimensions of the result, innermost first. They lie as those of `query` do, if its features are
/// adjacent, so that heads which were cut from one tensor can be joined by a view.
Dims attention_order(const Tensor& query);

struct AttentionPlan {
  bool is_causal;
  double scale;
  TensorSpec results[2];  ///< The output, and the logarithms of the softmax's denominators.
};

AttentionPlan plan_attention(const Tensor& query, const Tensor& key, const Tensor& value, double dropout_p,
                             bool is_causal, OptionalTensor attn_mask, std::optional<double> scale);

struct AttentionBackwardPlan {
  bool is_causal;
  double scale;
  TensorSpec results[3];  ///< The gradients of the query, the key and the value.
};

AttentionBackwardPlan plan_attention_backward(const Tensor& grad_out, const Tensor& query, const Tensor& key,
                                              const Tensor& value, const Tensor& out, const Tensor& logsumexp,
                                              double dropout_p, bool is_causal, OptionalTensor attn_mask,
                                              std::optional<double> scale);

}  // namespace opyard::kernels
