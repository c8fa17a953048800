#include "kernels/composite/attention.h"

#include <limits>

#include <opyard/opyard.h>

#include "kernels/common/attention_rules.h"
#include "kernels/common/dims.h"
#include "kernels/common/element.h"
#include "kernels/common/refuse.h"

namespace opyard::kernels::composite {
namespace {

constexpr double hidden = -std::numeric_limits<double>::infinity();

/// What a mask adds to the scores.
Tensor as_bias(const Tensor& mask, const Tensor& query) {
  if (mask.dtype() != ScalarType::Bool) return mask;
  const TensorOptions options{.dtype = computed_dtype(query.dtype()), .device = query.device()};
  return opyard::where(mask, opyard::scalar_tensor(0, options), opyard::scalar_tensor(hidden, options));
}

/// Whether the CPU's inner kernel takes `other` beside `query`, once both have four dimensions.
bool can_fuse(const Tensor& query, const Tensor& other) {
  if (!query.device().is_cpu() || query.dim() != other.dim() || query.dim() > 4) return false;
  return (query.dim() < 4 || other.size(0) == query.size(0)) &&
         (query.dim() < 3 || (other.size(-3) > 0 && other.size(-3) <= query.size(-3)));
}

Tensor with_four_dims(Tensor tensor) {
  while (tensor.dim() < 4) tensor = opyard::unsqueeze(tensor, 0);
  return tensor;
}

/// Repeats each head until there are `heads`.
Tensor repeat_heads(const Tensor& tensor, std::int64_t heads) {
  if (tensor.size(-3) == heads) return tensor;
  const Tensor apart = opyard::unsqueeze(tensor, -3);
  Dims sizes(apart.sizes());
  sizes[sizes.size() - 3] = heads / tensor.size(-3);
  return opyard::flatten(opyard::expand(apart, sizes), -4, -3);
}

/// `tensor` in the computed dtype, and with the heads of `query`.
Tensor prepared(const Tensor& tensor, const Tensor& query, bool shares_heads) {
  const Tensor wide = opyard::to(tensor, computed_dtype(query.dtype()));
  return shares_heads ? repeat_heads(wide, query.size(-3)) : wide;
}

/// `bias` may be undefined.
Tensor scores_of(const Tensor& query, const Tensor& key, const Tensor& bias, bool is_causal,
                 std::optional<double> scale, bool shares_heads) {
  const Tensor columns = opyard::transpose(prepared(key, query, shares_heads), -2, -1);
  Tensor scores =
      opyard::mul(opyard::matmul(prepared(query, query, false), columns), attention_scale(query, scale));
  if (bias.defined()) scores = opyard::add(scores, bias);
  if (!is_causal) return scores;
  const TensorOptions bools{.dtype = ScalarType::Bool, .device = query.device()};
  return opyard::add(scores,
                     as_bias(opyard::tril(opyard::ones({query.size(-2), key.size(-2)}, bools)), query));
}

Tensor applied(const Tensor& weights, const Tensor& query, const Tensor& value, bool shares_heads) {
  return opyard::to(opyard::matmul(weights, prepared(value, query, shares_heads)), query.dtype());
}

/// A softmax that gives zeros, and not NaN, where every score is hidden.
Tensor weights_of(const Tensor& scores) {
  const Tensor seen = opyard::sum(opyard::ne(scores, hidden), {-1}, /*keepdim=*/true);
  return opyard::masked_fill(opyard::_softmax(scores, -1, /*half_to_float=*/false), opyard::eq(seen, 0), 0);
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    OptionalTensor attn_mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa) {
  constexpr std::string_view op = "aten::scaled_dot_product_attention";
  check_attention(op, query, key, value, attn_mask, enable_gqa);
  if (!(dropout_p >= 0 && dropout_p <= 1))
    refuse(op, "'dropout_p' is {}, but must be from 0 to 1", dropout_p);
  if (attn_mask && is_causal) refuse(op, "'attn_mask' and 'is_causal' must not both be given");
  const Tensor bias = attn_mask ? as_bias(*attn_mask, query) : Tensor();

  if (dropout_p == 0 && can_fuse(query, key) && can_fuse(query, value)) {
    Tensor out = std::get<0>(opyard::_scaled_dot_product_flash_attention_for_cpu(
        with_four_dims(query), with_four_dims(key), with_four_dims(value), 0, is_causal, bias, scale));
    while (out.dim() > query.dim()) out = opyard::squeeze(out, 0);
    return out;
  }

  Tensor weights = weights_of(scores_of(query, key, bias, is_causal, scale, enable_gqa));
  if (dropout_p > 0) weights = opyard::dropout(weights, dropout_p, /*train=*/true);
  return applied(weights, query, value, enable_gqa);
}

std::tuple<Tensor, Tensor> fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                           double dropout_p, bool is_causal, OptionalTensor attn_mask,
                                           std::optional<double> scale) {
  const auto [out, logsumexp] =
      meta::fused_attention(query, key, value, dropout_p, is_causal, attn_mask, scale);
  if (logsumexp.numel() == 0 || key.size(2) == 0) return {opyard::zero_(out), opyard::zero_(logsumexp)};
  const Tensor scores = scores_of(query, key, *attn_mask, is_causal, scale, /*shares_heads=*/true);
  const Tensor weights = weights_of(scores);
  // The largest weight is the exponential of the largest score, divided by the sum of them all.
  const Tensor top = opyard::amax(scores, {-1});
  const Tensor logarithms = opyard::sub(top, opyard::log(opyard::amax(weights, {-1})));
  return {opyard::copy_(out, applied(weights, query, value, /*shares_heads=*/true)),
          opyard::copy_(logsumexp, opyard::masked_fill(logarithms, opyard::eq(top, hidden), 0))};
}

}  // namespace opyard::kernels::composite
