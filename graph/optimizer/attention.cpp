#include <algorithm>
#include <array>
#include <cmath>

#include <opyard/tensor/memory.h>

#include "graph/optimizer/formulas.h"
#include "graph/optimizer/layouts.h"

namespace opyard::detail::tracer::optimizer {
namespace {

/// With leading dimensions of size 1 up to four, and perhaps with the last two exchanged.
Tensor with_four_dims(const Tensor& tensor, bool transposes = false) {
  Dims sizes(4, 1);
  Dims strides(4, 0);
  for (std::int64_t back = 1; back <= tensor.dim(); ++back) {
    const std::int64_t dim = transposes && back <= 2 ? 1 + back : 4 - back;
    sizes[dim] = tensor.size(-back);
    strides[dim] = tensor.stride(-back);
  }
  return make_view(tensor, sizes, strides, tensor.storage_offset());
}

/// `softmax(scale * query @ keys + mask) @ value`, by the kernel that keeps no matrix of scores.
class FusedAttention final : public LaidOutFusion {
 public:
  struct Factor {
    VariableId source = 0;
    Reshaping reshaping;
  };

  explicit FusedAttention(Operator kernel) : kernel_(kernel) {}

  bool run(std::span<Value> values, std::span<const VariableId> /*last_uses*/) const override {
    const Tensor* const q = plain_floats(values[query.source]);
    const Tensor* const k = plain_floats(values[keys.source]);
    const Tensor* const v = plain_floats(values[value.source]);
    const Tensor* const bias = mask ? plain_floats(values[*mask]) : nullptr;
    if (q == nullptr || k == nullptr || v == nullptr || (mask && bias == nullptr)) return false;
    const std::optional<Dims> sizes = result_sizes(*q, *k, *v, bias, values);
    if (!sizes) return false;

    const Tensor operands[] = {with_four_dims(*q), with_four_dims(*k, true), with_four_dims(*v),
                               bias != nullptr ? with_four_dims(*bias) : Tensor()};
    const ValueView args[] = {operands[0], operands[1], operands[2], 0.0, false, operands[3], scale};
    Value results[2];
    if (!try_call(kernel_, args, results)) return false;
    // A row that sees no key has zeros and a logsumexp of 0, where a plain softmax has NaN.
    const Tensor& logsumexp = results[1].tensor();
    if (softmax == Softmax::Plain &&
        std::ranges::count(std::span(logsumexp.data<float>(), logsumexp.numel()), 0.0F) > 0)
      return false;
    const Tensor& made = results[0].tensor();
    const Tensor shaped =
        sizes->size() == 4 ? made : make_view(made, *sizes, made.strides().last(3), made.storage_offset());
    values[result] = keeps_strides ? in_row_major(shaped) : shaped;
    return true;
  }

  Factor query;
  Factor keys;  ///< Transposed.
  Factor value;
  double scale = 1;
  Reshaping of_scores;
  std::optional<VariableId> mask;
  Softmax softmax = Softmax::Plain;
  Reshaping of_weights;
  Reshaping of_result;
  bool is_batched = false;  ///< The products are `bmm`, for which batch and heads are one dimension.
  VariableId result = 0;

 private:
  /// None unless every call would have the sizes of attention.
  std::optional<Dims> result_sizes(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor* bias,
                                   std::span<const Value> values) const {
    const std::size_t rank = q.sizes().size();
    if (rank < 3 || rank > 4 || k.dim() != q.dim() || v.dim() != q.dim()) return std::nullopt;
    const IntList batch = q.sizes().first(rank - 2);
    const auto plain = [&](std::int64_t rows, std::int64_t columns) {
      Dims sizes(batch);
      sizes.push_back(rows);
      sizes.push_back(columns);
      return sizes;
    };
    const auto multiplied = [&](const Dims& sizes) {
      return is_batched && rank == 4 ? Dims({batch[0] * batch[1], sizes[2], sizes[3]}) : sizes;
    };
    const auto leads = [&](const Reshaping& reshaping, Dims from, const Dims& to) {
      return reshaping.apply(from, values) && IntList(from) == to;
    };
    const Dims q_sizes(q.sizes());
    const Dims k_sizes = plain(q.size(-1), k.size(-1));
    const Dims v_sizes = plain(k.size(-1), v.size(-1));
    const Dims scores = plain(q.size(-2), k.size(-1));
    const Dims sizes = plain(q.size(-2), v.size(-1));
    bool fits = k.sizes() == k_sizes && v.sizes() == v_sizes &&
                leads(query.reshaping, q_sizes, multiplied(q_sizes)) &&
                leads(keys.reshaping, k_sizes, multiplied(k_sizes)) &&
                leads(value.reshaping, v_sizes, multiplied(v_sizes)) &&
                leads(of_scores, multiplied(scores), scores) &&
                leads(of_weights, scores, multiplied(scores)) && leads(of_result, multiplied(sizes), sizes) &&
                (bias == nullptr || bias->dim() <= q.dim());
    for (std::int64_t back = 1; fits && bias != nullptr && back <= bias->dim(); ++back)
      fits = bias->size(-back) == 1 || bias->size(-back) == scores[rank - back];
    return fits ? std::optional(sizes) : std::nullopt;
  }

  Operator kernel_;
};

/// Reads attention from the product of its queries and keys on.
class AttentionMatch {
 public:
  AttentionMatch(const Draft& draft, Position position, VariableId scores, Operator kernel)
      : chain(draft, position, scores),
        fused(std::make_unique<FusedAttention>(kernel)),
        draft_(draft),
        flow_(draft.flow),
        first_(flow_.call(position)) {}

  bool read() {
    fused->is_batched = aten_name(first_) == "bmm";
    take_reshapes(fused->of_scores);
    if (const auto next = chain.next();
        next && flow_.tensor_of(flow_.call(*next).args[0]) == chain.end() && read_scale(*next))
      chain.take_next();
    if (const auto next = chain.next(); next && read_mask(*next)) chain.take_next();
    const std::optional<Softmax> softmax = take_softmax(chain);
    if (!softmax) return false;
    fused->softmax = *softmax;
    const std::size_t rank = rank_of(chain.end());
    take_reshapes(fused->of_weights);
    const std::optional<Position> last = chain.next();
    if (!last || flow_.call(*last).name() != first_.name() ||
        flow_.call(*last).args[0].variable != chain.end())
      return false;
    chain.take_next();
    if (const auto next = chain.next();
        next && rank_of(chain.end()) != rank && Reshaping::accepts(draft_, *next)) {
      fused->of_result.append(flow_.call(*next));
      chain.take_next();
    }
    fused->result = chain.end();
    return (rank == 3 || rank == 4) && rank_of(chain.end()) == rank &&
           read_factor(first_.args[0], rank, true, fused->query) &&
           read_factor(first_.args[1], rank, true, fused->keys) &&
           read_factor(flow_.call(*last).args[1], rank, false, fused->value) &&
           std::isnormal(static_cast<float>(fused->scale));
  }

  Chain chain;
  std::unique_ptr<FusedAttention> fused;

 private:
  std::size_t rank_of(VariableId id) const { return flow_.variable(id).geometry.sizes.size(); }

  void take_reshapes(Reshaping& reshaping) {
    for (auto next = chain.next(); next && Reshaping::accepts(draft_, *next); next = chain.next()) {
      reshaping.append(flow_.call(*next));
      chain.take_next();
    }
  }

  /// The factor by which the call multiplies its first argument, if that is all it does.
  std::optional<double> scale_of(Position position) const {
    const std::string_view name = draft_.free_name(position);
    const Call& call = flow_.call(position);
    if ((name != "mul" && name != "div") || call.args.size() != 2) return std::nullopt;
    const std::optional<double> number = draft_.number(call.args[1]);
    if (!number || !(*number > 0)) return std::nullopt;
    return name == "mul" ? *number : 1 / *number;
  }

  bool read_scale(Position position) {
    const std::optional<double> scale = scale_of(position);
    fused->scale *= scale.value_or(1);
    return scale.has_value();
  }

  bool read_mask(Position position) {
    const Call& call = flow_.call(position);
    if (draft_.free_name(position) != "add" || call.args.size() != 3 || draft_.number(call.args[2]) != 1)
      return false;
    fused->mask = flow_.tensor_of(call.args[flow_.tensor_of(call.args[0]) == chain.end() ? 1 : 0]);
    return fused->mask.has_value();
  }

  /// Goes back through what only prepares an operand for its product.
  bool read_factor(const Operand& operand, std::size_t rank, bool may_scale, FusedAttention::Factor& factor) {
    factor.source = operand.variable;
    while (const std::optional<Position> position = chain.before(factor.source)) {
      const Call& call = flow_.call(*position);
      const std::optional<VariableId> source =
          call.args.empty() ? std::nullopt : flow_.tensor_of(call.args[0]);
      if (!source || rank_of(*source) != rank || flow_.variable(*source).dtype != ScalarType::Float32) break;
      const bool keeps_sizes =
          flow_.variable(*source).geometry.sizes == flow_.variable(factor.source).geometry.sizes;
      const bool reshapes =
          Reshaping::accepts(draft_, *position) && (keeps_sizes || rank_of(factor.source) != rank);
      if (!(reshapes || (may_scale && scale_of(*position))) || !chain.take_earlier(*position)) break;
      if (reshapes) {
        factor.reshaping.prepend(call);
      } else {
        read_scale(*position);
      }
      factor.source = *source;
    }
    return flow_.tensor_of(operand) && rank_of(factor.source) == rank;
  }

  const Draft& draft_;
  const Dataflow& flow_;
  const Call& first_;
};

}  // namespace

void fuse_attention(Draft& draft) {
  const Dataflow& flow = draft.flow;
  const std::optional<Operator> kernel = optional_operator("_scaled_dot_product_flash_attention_for_cpu");
  for (Position position = 0; kernel && position < flow.size(); ++position) {
    if (draft.free_name(position).empty() || !is_among(aten_name(flow.call(position)), {"bmm", "matmul"}))
      continue;
    const std::optional<VariableId> scores = flow.result_of(position);
    if (!scores || flow.variable(*scores).dtype != ScalarType::Float32) continue;
    AttentionMatch match(draft, position, *scores, *kernel);
    if (match.read()) draft.add({match.chain.calls(), std::move(match.fused), true});
  }
}

}  // namespace opyard::detail::tracer::optimizer
