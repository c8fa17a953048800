#pragma once

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

/// The gradients of the query, the key, the value and the mask of the CPU's inner kernel of attention.
Gradients attention_gradients(const RecordedCall& call, const Tensor& query, const Tensor& key,
                              const Tensor& value, OptionalTensor attn_mask, const Tensor& out,
                              const Tensor& logsumexp);

}  // namespace opyard::autograd
