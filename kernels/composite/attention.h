#pragma once

#include <optional>
#include <tuple>

#include <opyard/tensor/tensor.h>

namespace opyard::kernels::composite {

/// The gradients of the query, the key, the value and the scores of the CPU's inner kernel of attention, from
/// those of its two results. It holds all the scores. `of_logsumexp` may be undefined.
std::tuple<Tensor, Tensor, Tensor, Tensor> composed_attention_gradients(
    const Tensor& of_out, const Tensor& of_logsumexp, const Tensor& query, const Tensor& key,
    const Tensor& value, OptionalTensor attn_mask, bool is_causal, std::optional<double> scale);

}  // namespace opyard::kernels::composite
