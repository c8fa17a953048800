#include "kernels/plans/attention.h"

#include <algorithm>
#include <cmath>

#include <opyard/tensor/memory.h>

#include "kernels/plans/element.h"
#include "kernels/plans/linear_algebra.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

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

void check_mask(std::string_view op, const Tensor& mask, IntList scores, ScalarType dtype) {
  if (mask.dtype() != ScalarType::Bool && mask.dtype() != ScalarType::Float32 && mask.dtype() != dtype) {
    refuse(op, "'attn_mask' is {}, but must be bool, float32 or the {} of 'query'", to_string(mask.dtype()),
           to_string(dtype));
  }
  if (!broadcasts_to(mask.sizes(), scores)) {
    refuse(op, "'attn_mask' has shape {}, which does not broadcast to that of the scores, {}",
           to_string(mask.sizes()), to_string(scores));
  }
}

}  // namespace

void check_attention(std::string_view op, const Tensor& query, const Tensor& key, const Tensor& value,
                     OptionalTensor attn_mask, bool shares_heads) {
  check_same_dtype(op, "query", query, "key", key);
  check_same_dtype(op, "query", query, "value", value);
  if (!is_floating_point(query.dtype())) {
    refuse(op, "'query', 'key' and 'value' must be floating point, but are {}", to_string(query.dtype()));
  }
  const auto check = [&](bool holds, std::string_view need) {
    if (holds) return;
    refuse(op, "'query', 'key' and 'value' have shapes {}, {} and {}, but {}", to_string(query.sizes()),
           to_string(key.sizes()), to_string(value.sizes()), need);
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
  check_mask(op, *attn_mask, scores, query.dtype());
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

std::tuple<Tensor, Tensor> meta::fused_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                                 double dropout_p, bool /*is_causal*/,
                                                 OptionalTensor attn_mask, std::optional<double> /*scale*/) {
  constexpr std::string_view op = "aten::_scaled_dot_product_flash_attention_for_cpu";
  if (query.dim() != 4 || key.dim() != 4 || value.dim() != 4 || key.size(0) != query.size(0) ||
      value.size(0) != query.size(0)) {
    refuse(op,
           "'query', 'key' and 'value' have shapes {}, {} and {}, but need 4 dimensions and one batch size",
           to_string(query.sizes()), to_string(key.sizes()), to_string(value.sizes()));
  }
  check_attention(op, query, key, value, attn_mask, /*shares_heads=*/true);
  if (dropout_p != 0)
    refuse(op, "'dropout_p' is {}, but must be 0. Call scaled_dot_product_attention.", dropout_p);
  if (attn_mask && attn_mask->dtype() == ScalarType::Bool)
    refuse(op, "'attn_mask' must be floating point, not bool");
  return {
      make_ordered_tensor({query.size(0), query.size(1), query.size(2), value.size(3)},
                          attention_order(query), query.dtype(), query.device()),
      make_ordered_tensor(query.sizes().first(3), {1, 2, 0}, computed_dtype(query.dtype()), query.device())};
}

}  // namespace opyard::kernels
