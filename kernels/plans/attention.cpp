#include "kernels/plans/attention.h"

#include <algorithm>
#include <cmath>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/loop_plan.h>

#include "kernels/plans/linear_algebra.h"

namespace opyard::kernels {
namespace {

/// Widens `batch` by that of `tensor`, as it is once its heads are repeated.
bool broadcast_heads(Dims& batch, const Tensor& query, const Tensor& tensor, bool shares_heads) {
  Dims sizes(batch_of(tensor));
  if (shares_heads) sizes[sizes.size() - 1] = query.size(-3);
  return broadcast_with(batch, sizes);
}

bool divides(std::int64_t part, std::int64_t whole) {
  return part == whole || (part > 0 && whole % part == 0);
}

void check_mask(const Tensor& mask, IntList scores, ScalarType dtype) {
  OPYARD_CHECK(
      mask.dtype() == ScalarType::Bool || mask.dtype() == ScalarType::Float32 || mask.dtype() == dtype,
      "'attn_mask' is {}, but must be bool, float32 or the {} of 'query'", mask.dtype(), dtype);
  OPYARD_CHECK(broadcasts_to(mask.sizes(), scores),
               "'attn_mask' has shape {}, which does not broadcast to that of the scores, {}", mask.sizes(),
               scores);
}

}  // namespace

void check_attention(const Tensor& query, const Tensor& key, const Tensor& value, OptionalTensor attn_mask,
                     bool shares_heads) {
  check_same_dtype("query", query, "key", key);
  check_same_dtype("query", query, "value", value);
  check_dtype("query", query.dtype(), dtypes::floating);
  const auto check = [&](bool holds, std::string_view need) {
    OPYARD_CHECK(holds, "'query', 'key' and 'value' have shapes {}, {} and {}, but {}", query.sizes(),
                 key.sizes(), value.sizes(), need);
  };
  const std::int64_t ndim = std::min({query.dim(), key.dim(), value.dim()});
  check(ndim >= 2, "each needs at least 2 dimensions");
  check(query.size(-1) == key.size(-1), "'query' and 'key' must have the same last size");
  check(key.size(-2) == value.size(-2), "'value' needs a row for each row of 'key'");
  if (shares_heads) {
    check(ndim >= 3, "to share heads each needs at least 3 dimensions");
    check(divides(key.size(-3), query.size(-3)) && divides(value.size(-3), query.size(-3)),
          "the heads of 'key' and 'value' must divide those of 'query'");
  }
  constexpr std::string_view broadcast = "the dimensions before the last two must broadcast";
  Dims scores(batch_of(query));
  check(broadcast_heads(scores, query, key, shares_heads), broadcast);
  Dims batch = scores;
  check(broadcast_heads(batch, query, value, shares_heads), broadcast);
  if (!attn_mask) return;
  scores.push_back(query.size(-2));
  scores.push_back(key.size(-2));
  check_mask(*attn_mask, scores, query.dtype());
}

double attention_scale(const Tensor& query, std::optional<double> scale) {
  return scale.value_or(1 / std::sqrt(std::max<std::int64_t>(query.size(-1), 1)));
}

Dims attention_order(const Tensor& query) {
  const std::int64_t last = query.dim() - 1;
  const Dims outer[] = {query.stride(last) == 1 ? Dims(query.strides().first(last)) : Dims(last, 0)};
  Dims order(1, last);
  for (const std::int64_t dim : memory_order(outer)) order.push_back(dim);
  return order;
}

AttentionPlan plan_attention(const Tensor& query, const Tensor& key, const Tensor& value, double dropout_p,
                             bool is_causal, OptionalTensor attn_mask, std::optional<double> scale) {
  OPYARD_CHECK(
      query.dim() == 4 && key.dim() == 4 && value.dim() == 4 && key.size(0) == query.size(0) &&
          value.size(0) == query.size(0),
      "'query', 'key' and 'value' have shapes {}, {} and {}, but need 4 dimensions and one batch size",
      query.sizes(), key.sizes(), value.sizes());
  check_attention(query, key, value, attn_mask, /*shares_heads=*/true);
  OPYARD_CHECK(dropout_p == 0, "'dropout_p' is {}, but must be 0. Call scaled_dot_product_attention.",
               dropout_p);
  OPYARD_CHECK(!attn_mask || attn_mask->dtype() != ScalarType::Bool,
               "'attn_mask' must be floating point, not bool");
  AttentionPlan plan{
      is_causal,
      attention_scale(query, scale),
      {{{query.size(0), query.size(1), query.size(2), value.size(3)}, query.dtype(), query.device()},
       {query.sizes().first(3), computed_dtype(query.dtype()), query.device()}}};
  plan.results[0].set_order(attention_order(query));
  plan.results[1].set_order({1, 2, 0});
  return plan;
}

AttentionBackwardPlan plan_attention_backward(const Tensor& grad_out, const Tensor& query, const Tensor& key,
                                              const Tensor& value, const Tensor& out, const Tensor& logsumexp,
                                              double dropout_p, bool is_causal, OptionalTensor attn_mask,
                                              std::optional<double> scale) {
  const AttentionPlan forward = plan_attention(query, key, value, dropout_p, is_causal, attn_mask, scale);
  check_shape("grad_out", grad_out, forward.results[0].sizes);
  check_dtype("grad_out", grad_out.dtype(), dtypes::floating);
  check_dtype("out", out.dtype(), dtypes::standard);
  check_dtype("logsumexp", logsumexp.dtype(), dtypes::standard);
  const auto like = [](const Tensor& input) {
    // The heads lie side by side in memory, as PyTorch's do.
    TensorSpec gradient(input.sizes(), input.dtype(), input.device());
    gradient.set_order({3, 1, 2, 0});
    return gradient;
  };
  return {is_causal, forward.scale, {like(query), like(key), like(value)}};
}

}  // namespace opyard::kernels
