// The whole layers to which PyTorch's attention modules turn when they need no gradient.

#include <limits>

#include <aten/kernels/attention.h>
#include <opyard/aten/ops/_native_multi_head_attention.h>
#include <opyard/aten/ops/_safe_softmax.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/gelu.h>
#include <opyard/aten/ops/layer_norm.h>
#include <opyard/aten/ops/linear.h>
#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/matmul.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/relu.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scaled_dot_product_attention.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/check.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/attention.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::composite {
namespace {

/// Where a query sees a key, for scores of shape [batch, heads, length, length].
Tensor visible(const Tensor& mask, std::optional<std::int64_t> mask_type, IntList scores) {
  if (mask_type == 1) {
    check_shape("mask", mask, {scores[0], scores[3]});
    return opyard::reshape(opyard::logical_not(mask), {scores[0], 1, 1, scores[3]});
  }
  OPYARD_CHECK(mask_type == 0 || mask_type == 2,
               "'mask_type' must be 0 (by query and key), 1 (by sample and key) or 2 (by score)");
  check_shape("mask", mask, mask_type == 0 ? IntList{scores[2], scores[3]} : scores);
  return opyard::logical_not(mask);
}

}  // namespace

std::tuple<Tensor, Tensor> multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                                std::int64_t embed_dim, std::int64_t num_head,
                                                const Tensor& qkv_weight, const Tensor& qkv_bias,
                                                const Tensor& proj_weight, const Tensor& proj_bias,
                                                OptionalTensor mask, bool need_weights,
                                                bool average_attn_weights,
                                                std::optional<std::int64_t> mask_type) {
  OPYARD_CHECK(query.dim() == 3 && query.size(2) == embed_dim,
               "'query' must have shape [batch, length, {}], not {}", embed_dim, query.sizes());
  OPYARD_CHECK(num_head > 0 && embed_dim % num_head == 0,
               "'num_head' is {}, but must be positive and divide 'embed_dim', {}", num_head, embed_dim);
  check_shape("key", key, query.sizes());
  check_shape("value", value, query.sizes());
  const std::int64_t rows = checked_sum(0, 3, embed_dim);
  check_shape("qkv_weight", qkv_weight, {rows, embed_dim});
  check_shape("qkv_bias", qkv_bias, {rows});
  const std::int64_t length = query.size(1);
  const Tensor seen = mask ? visible(*mask, mask_type, {query.size(0), num_head, length, length}) : Tensor();

  const auto heads = [&](const Tensor& input, std::int64_t third) {
    const auto part = [&](const Tensor& all) {
      return opyard::slice(all, 0, third * embed_dim, (third + 1) * embed_dim);
    };
    const Tensor projected = opyard::linear(input, part(qkv_weight), part(qkv_bias));
    return opyard::transpose(
        opyard::reshape(projected, {query.size(0), length, num_head, embed_dim / num_head}), 1, 2);
  };
  const auto joined = [&](const Tensor& attended) {
    return opyard::linear(opyard::reshape(opyard::transpose(attended, 1, 2), query.sizes()), proj_weight,
                          proj_bias);
  };
  const Tensor queries = heads(query, 0);
  const Tensor keys = heads(key, 1);
  const Tensor values = heads(value, 2);
  if (!need_weights) {
    return {joined(opyard::scaled_dot_product_attention(queries, keys, values, seen)),
            make_tensor({0}, query.dtype(), query.device())};
  }
  Tensor scores =
      opyard::matmul(opyard::mul(queries, attention_scale(queries, {})), opyard::transpose(keys, 2, 3));
  if (mask) scores = opyard::where(seen, scores, -std::numeric_limits<double>::infinity());
  const Tensor weights = opyard::_safe_softmax(scores, -1);
  return {joined(opyard::matmul(weights, values)),
          average_attn_weights ? opyard::mean(weights, {1}) : weights};
}

Tensor encoder_layer(const Tensor& src, std::int64_t embed_dim, std::int64_t num_heads,
                     const Tensor& qkv_weight, const Tensor& qkv_bias, const Tensor& proj_weight,
                     const Tensor& proj_bias, bool use_gelu, bool norm_first, double eps,
                     const Tensor& norm_weight_1, const Tensor& norm_bias_1, const Tensor& norm_weight_2,
                     const Tensor& norm_bias_2, const Tensor& ffn_weight_1, const Tensor& ffn_bias_1,
                     const Tensor& ffn_weight_2, const Tensor& ffn_bias_2, OptionalTensor mask,
                     std::optional<std::int64_t> mask_type) {
  const auto residual = [&](const Tensor& x, const Tensor& weight, const Tensor& bias, const auto& block) {
    const auto norm = [&](const Tensor& y) { return opyard::layer_norm(y, {embed_dim}, weight, bias, eps); };
    return norm_first ? opyard::add(block(norm(x)), x) : norm(opyard::add(block(x), x));
  };
  const Tensor attended = residual(src, norm_weight_1, norm_bias_1, [&](const Tensor& x) {
    return std::get<0>(opyard::_native_multi_head_attention(
        x, x, x, embed_dim, num_heads, qkv_weight, qkv_bias, proj_weight, proj_bias, mask,
        /*need_weights=*/false, /*average_attn_weights=*/false, mask_type));
  });
  return residual(attended, norm_weight_2, norm_bias_2, [&](const Tensor& x) {
    const Tensor hidden = opyard::linear(x, ffn_weight_1, ffn_bias_1);
    return opyard::linear(use_gelu ? opyard::gelu(hidden) : opyard::relu(hidden), ffn_weight_2, ffn_bias_2);
  });
}

}  // namespace opyard::kernels::composite
