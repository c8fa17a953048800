// RMS norm as language models write it: `x * rsqrt(x.pow(2).mean(-1, keepdim=True) + eps)`, perhaps between
// a conversion to float32 and one back.

#include "graph/optimizer/chain.h"
#include "graph/optimizer/layouts.h"
#include "graph/optimizer/no_ops.h"

namespace opyard::detail::tracer::optimizer {
namespace {

class FusedRmsNorm final : public LaidOutFusion {
 public:
  explicit FusedRmsNorm(Operator kernel) : kernel_(kernel) {}

  bool run(std::span<Value> values, std::span<const VariableId> /*last_uses*/) const override {
    if (values[input].tag() != Tag::Tensor) return false;
    const Tensor& x = values[input].tensor();
    if (!is_plain_cpu(x) || x.dtype() != dtype || x.dim() != rank || x.numel() == 0 ||
        !(keeps_strides ? is_row_major(x) : x.is_contiguous()) ||
        (weight.defined() && weight.size(0) != x.size(-1)))
      return false;
    const ValueView args[] = {x, IntList(x.sizes().last(1)), weight, epsilon};
    return try_call(kernel_, args, values.subspan(result, 1));
  }

  VariableId input = 0;
  ScalarType dtype = ScalarType::Float32;
  std::int64_t rank = 0;
  double epsilon = 0;
  Tensor weight;  ///< Perhaps undefined.
  VariableId result = 0;

 private:
  Operator kernel_;
};

/// Reads one from its square on.
class RmsNormMatch {
 public:
  RmsNormMatch(const Draft& draft, Position square, VariableId squares, Operator kernel)
      : chain(draft, square, squares),
        fused(std::make_unique<FusedRmsNorm>(kernel)),
        draft_(draft),
        flow_(draft.flow),
        x_(flow_.call(square).args[0].variable) {}

  bool read() {
    fused->input = x_;
    fused->rank = std::ssize(flow_.variable(x_).geometry.sizes);
    const Call* const mean = take("mean.dim");
    if (mean == nullptr || fused->rank == 0 || literal_of(*mean, "keepdim") != ValueView(true)) return false;
    const std::optional<ValueView> dims = literal_of(*mean, "dim");
    if (dims != ValueView(IntList{-1}) && dims != ValueView(IntList{fused->rank - 1})) return false;
    const Call* const sum = take("add.Tensor");
    if (sum == nullptr || draft_.number(sum->args[2]) != 1) return false;
    fused->epsilon = draft_.number(sum->args[1]).value_or(0);
    if (!(fused->epsilon > 1e-30 && fused->epsilon < 1) || take("rsqrt") == nullptr) return false;
    const Call* const product = take("mul.Tensor");
    if (product == nullptr ||
        (flow_.tensor_of(product->args[0]) != x_ && flow_.tensor_of(product->args[1]) != x_))
      return false;
    if (!read_conversions()) read_weight();
    fused->result = chain.end();
    return true;
  }

  Chain chain;
  std::unique_ptr<FusedRmsNorm> fused;

 private:
  /// Null unless the next call is of this operator.
  const Call* take(std::string_view name) {
    const std::optional<Position> next = chain.next();
    if (!next || aten_name(flow_.call(*next)) != name) return nullptr;
    chain.take_next();
    return &flow_.call(*next);
  }

  /// The kernel computes a half dtype in float32 too.
  bool read_conversions() {
    const std::optional<Position> widening = flow_.producer(x_);
    const std::span<const Position> users = flow_.users(chain.end());
    if (!widening || flow_.users(x_).size() != 2 || users.empty() || !is_conversion(*widening) ||
        !is_conversion(users.back()) || !chain.last_user())
      return false;
    const VariableId narrow = flow_.call(*widening).args[0].variable;
    const VariableId result = flow_.result_of(users.back()).value();
    const ScalarType dtype = flow_.variable(narrow).dtype;
    Chain longer = chain;
    if ((dtype != ScalarType::BFloat16 && dtype != ScalarType::Float16) ||
        flow_.variable(result).dtype != dtype || !longer.take_earlier(*widening) ||
        !longer.take(users, result))
      return false;
    chain = std::move(longer);
    fused->input = narrow;
    fused->dtype = dtype;
    return true;
  }

  bool is_conversion(Position position) const {
    const std::optional<VariableId> result =
        is_among(draft_.free_name(position), {"to", "_to_copy"}) && !flow_.facts(position).writes
            ? flow_.result_of(position)
            : std::nullopt;
    return result && asks_only_for(flow_.call(position), flow_.variable(*result).dtype);
  }

  void read_weight() {
    const std::optional<Position> next = chain.next();
    if (!next || aten_name(flow_.call(*next)) != "mul.Tensor") return;
    for (const Operand& operand : flow_.call(*next).args) {
      const Tensor* const weight = draft_.float_constant(operand);
      if (weight == nullptr || weight->sizes() != IntList{flow_.variable(x_).geometry.sizes.back()}) continue;
      fused->weight = *weight;
      chain.take_next();
      return;
    }
  }

  const Draft& draft_;
  const Dataflow& flow_;
  VariableId x_;
};

}  // namespace

void fuse_rms_norms(Draft& draft) {
  const Dataflow& flow = draft.flow;
  const std::optional<Operator> kernel = optional_operator("rms_norm");
  for (Position position = 0; kernel && position < flow.size(); ++position) {
    const Call& call = flow.call(position);
    if (draft.free_name(position) != "pow" || aten_name(call) != "pow.Tensor_Scalar" ||
        draft.number(call.args[1]) != 2 || !flow.tensor_of(call.args[0]))
      continue;
    const std::optional<VariableId> squares = flow.result_of(position);
    if (!squares || flow.variable(call.args[0].variable).dtype != ScalarType::Float32) continue;
    RmsNormMatch match(draft, position, *squares, *kernel);
    if (match.read()) draft.add({match.chain.calls(), std::move(match.fused)});
  }
}

}  // namespace opyard::detail::tracer::optimizer
