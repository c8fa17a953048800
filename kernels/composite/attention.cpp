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
  Tensor bias = attn_mask ? as_bias(*attn_mask, query) : Tensor();

  if (dropout_p == 0 && can_fuse(query, key) && can_fuse(query, value)) {
    Tensor out = std::get<0>(opyard::_scaled_dot_product_flash_attention_for_cpu(
        with_four_dims(query), with_four_dims(key), with_four_dims(value), 0, is_causal, bias, scale));
    while (out.dim() > query.dim()) out = opyard::squeeze(out, 0);
    return out;
  }

  const ScalarType dtype = computed_dtype(query.dtype());
  const auto prepared = [&](const Tensor& tensor) {
    const Tensor wide = opyard::to(tensor, dtype);
    return enable_gqa ? repeat_heads(wide, query.size(-3)) : wide;
  };
  Tensor scores = opyard::mul(opyard::matmul(prepared(query), opyard::transpose(prepared(key), -2, -1)),
                              attention_scale(query, scale));
  if (is_causal) {
    const TensorOptions bools{.dtype = ScalarType::Bool, .device = query.device()};
    bias = as_bias(opyard::tril(opyard::ones({query.size(-2), key.size(-2)}, bools)), query);
  }
  if (bias.defined()) scores = opyard::add(scores, bias);
  Tensor weights = weights_of(scores);
  if (dropout_p > 0) weights = opyard::dropout(weights, dropout_p, /*train=*/true);
  return opyard::to(opyard::matmul(weights, prepared(value)), query.dtype());
}

}  // namespace opyard::kernels::composite
