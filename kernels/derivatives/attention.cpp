#include "kernels/derivatives/attention.h"

#include <opyard/aten/ops/_scaled_dot_product_flash_attention_for_cpu_backward.h>

#include "kernels/composite/attention.h"

namespace opyard::autograd {

Gradients attention_gradients(const RecordedCall& call, const Tensor& query, const Tensor& key,
                              const Tensor& value, OptionalTensor attn_mask, const Tensor& out,
                              const Tensor& logsumexp) {
  const auto is_causal = call.arg<bool>("is_causal");
  const auto scale = call.arg<std::optional<double>>("scale");
  if (call.has_grad(1) || call.needs("attn_mask")) {
    return kernels::composite::composed_attention_gradients(call.grad(), call.grad(1), query, key, value,
                                                            attn_mask, is_causal, scale);
  }
  const auto [of_query, of_key, of_value] = _scaled_dot_product_flash_attention_for_cpu_backward(
      call.grad(), query, key, value, out, logsumexp, 0, is_causal, attn_mask, scale);
  return std::tuple(of_query, of_key, of_value, Tensor());
}

}  // namespace opyard::autograd
