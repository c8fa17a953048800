#include "kernels/composite/attention.h"

#include <algorithm>
#include <limits>

#include <aten/kernels/attention.h>
#include <opyard/aten/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <opyard/aten/ops/_softmax.h>
#include <opyard/aten/ops/_softmax_backward_data.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/dropout.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/flatten.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/ne.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/permute.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scalar_tensor.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/tril.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zero.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/element.h>

#include "kernels/plans/attention.h"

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
  if (query.dim() != other.dim() || query.dim() > 4) return false;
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
  const Tensor separate = opyard::unsqueeze(tensor, -3);
  Dims sizes(separate.sizes());
  sizes[sizes.size() - 3] = heads / tensor.size(-3);
  return opyard::flatten(opyard::expand(separate, sizes), -4, -3);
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

/// A contiguous tensor, with its dimensions moved in memory to this order, innermost first.
Tensor in_order(const Tensor& tensor, const Dims& order) {
  Dims there(order.size(), 0);
  Dims back(order.size(), 0);
  for (std::size_t i = 0; i < order.size(); ++i) {
    there[i] = order[order.size() - 1 - i];
    back[there[i]] = static_cast<std::int64_t>(i);
  }
  if (std::ranges::is_sorted(there)) return tensor;
  return opyard::permute(opyard::clone(opyard::permute(tensor, there), MemoryFormat::Contiguous), back);
}

/// A softmax that gives zeros where every score is hidden, with no NaN on the way to spoil a gradient.
Tensor weights_of(const Tensor& scores, std::int64_t dim = -1) {
  const Tensor is_blind = opyard::eq(opyard::sum(opyard::ne(scores, hidden), {dim}, /*keepdim=*/true), 0);
  const Tensor finite = opyard::masked_fill(scores, is_blind, 0);
  return opyard::masked_fill(opyard::_softmax(finite, dim, /*half_to_float=*/false), is_blind, 0);
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    OptionalTensor attn_mask, double dropout_p, bool is_causal,
                                    std::optional<double> scale, bool enable_gqa) {
  check_attention(query, key, value, attn_mask, enable_gqa);
  OPYARD_CHECK(dropout_p >= 0 && dropout_p <= 1, "'dropout_p' is {}, but must be from 0 to 1", dropout_p);
  OPYARD_CHECK(!attn_mask || !is_causal, "'attn_mask' and 'is_causal' must not both be given");
  const Tensor bias = attn_mask ? as_bias(*attn_mask, query) : Tensor();

  const bool is_fusable = dropout_p == 0 && can_fuse(query, key) && can_fuse(query, value);
  if (is_fusable && query.device().is_cpu()) {
    Tensor out = std::get<0>(opyard::_scaled_dot_product_flash_attention_for_cpu(
        with_four_dims(query), with_four_dims(key), with_four_dims(value), 0, is_causal, bias, scale));
    while (out.dim() > query.dim()) out = opyard::squeeze(out, 0);
    return out;
  }

  Tensor weights = weights_of(scores_of(query, key, bias, is_causal, scale, enable_gqa));
  if (dropout_p > 0) weights = opyard::dropout(weights, dropout_p, /*train=*/true);
  const Tensor out = applied(weights, query, value, enable_gqa);
  return is_fusable ? in_order(out, attention_order(query)) : out;
}

std::tuple<Tensor, Tensor> fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                           double dropout_p, bool is_causal, OptionalTensor attn_mask,
                                           std::optional<double> scale) {
  const AttentionPlan plan = plan_attention(query, key, value, dropout_p, is_causal, attn_mask, scale);
  const Tensor out = plan.results[0].allocate();
  const Tensor logsumexp = plan.results[1].allocate();
  const Tensor scores = scores_of(query, key, *attn_mask, is_causal, scale, /*shares_heads=*/true);
  const Tensor weights = weights_of(scores);
  opyard::copy_(out, applied(weights, query, value, /*shares_heads=*/true));
  if (scores.numel() == 0) return {out, opyard::zero_(logsumexp)};
  // The largest weight is the exponential of the largest score, divided by the sum of them all.
  const Tensor top = opyard::amax(scores, {-1});
  const Tensor is_blind = opyard::eq(top, hidden);
  const Tensor largest = opyard::masked_fill(opyard::amax(weights, {-1}), is_blind, 1);
  const Tensor logarithms = opyard::sub(top, opyard::log(largest));
  return {out, opyard::copy_(logsumexp, opyard::masked_fill(logarithms, is_blind, 0))};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> composed_attention_gradients(
    const Tensor& of_out, const Tensor& of_logsumexp, const Tensor& query, const Tensor& key,
    const Tensor& value, OptionalTensor attn_mask, bool is_causal, std::optional<double> scale) {
  const auto wide = [&](const Tensor& tensor) { return prepared(tensor, query, /*shares_heads=*/true); };
  // The heads that shared one add up, and then lie side by side in memory, as PyTorch's do.
  const auto fitted = [](const Tensor& gradient, const Tensor& to) {
    const std::int64_t sharers = gradient.size(1) / std::max<std::int64_t>(to.size(1), 1);
    const Tensor sums = opyard::sum(
        opyard::reshape(gradient, {to.size(0), to.size(1), sharers, to.size(2), to.size(3)}), {2});
    return opyard::transpose(opyard::contiguous(opyard::transpose(opyard::to(sums, to.dtype()), 1, 2)), 1, 2);
  };
  const Tensor weights =
      weights_of(scores_of(query, key, *attn_mask, is_causal, scale, /*shares_heads=*/true));
  const Tensor gradient = wide(of_out);
  const Tensor of_weights = opyard::matmul(gradient, opyard::transpose(wide(value), 2, 3));
  Tensor of_scores = opyard::_softmax_backward_data(of_weights, weights, -1, weights.dtype());
  if (of_logsumexp.defined())
    of_scores = opyard::add(of_scores, opyard::mul(weights, opyard::unsqueeze(of_logsumexp, -1)));
  const Tensor of_products = opyard::mul(of_scores, attention_scale(query, scale));
  return {fitted(opyard::matmul(of_products, wide(key)), query),
          fitted(opyard::matmul(opyard::transpose(of_products, 2, 3), wide(query)), key),
          fitted(opyard::matmul(opyard::transpose(weights, 2, 3), gradient), value),
          attn_mask ? of_scores : Tensor()};
}

std::tuple<Tensor, Tensor, Tensor> fused_attention_backward(const Tensor& grad_out, const Tensor& query,
                                                            const Tensor& key, const Tensor& value,
                                                            const Tensor& out, const Tensor& logsumexp,
                                                            double dropout_p, bool is_causal,
                                                            OptionalTensor attn_mask,
                                                            std::optional<double> scale) {
  plan_attention_backward(grad_out, query, key, value, out, logsumexp, dropout_p, is_causal, attn_mask,
                          scale);
  const auto gradients =
      composed_attention_gradients(grad_out, {}, query, key, value, attn_mask, is_causal, scale);
  return {std::get<0>(gradients), std::get<1>(gradients), std::get<2>(gradients)};
}

Tensor safe_softmax(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  check_dtype("self", self.dtype(), dtypes::standard);
  checked_dim("dim", dim, self.dim());
  return weights_of(opyard::to(self, dtype.value_or(self.dtype())), dim);
}

}  // namespace opyard::kernels::composite
