// Grouped-query attention, as models write it: they copy each head of the keys and values for each query head
// that shares it, though the kernel can read it where it is.

#include <algorithm>
#include <limits>

#include "graph/optimizer/chain.h"

namespace opyard::detail::tracer::optimizer {
namespace {

/// `source[:, :, None].expand(expanded).reshape(...)`.
struct RepeatedHeads {
  VariableId source = 0;
  const Operand* expanded = nullptr;
  Reshaping reshaping;

  /// How many heads that gives in this replay. None if it does anything but repeat them.
  std::optional<std::int64_t> count(std::span<const Value> values) const {
    if (values[source].tag() != Tag::Tensor || !is_plain_cpu(values[source].tensor())) return std::nullopt;
    const IntList own = values[source].tensor().sizes();
    std::optional<Dims> given = sizes_in(*expanded, values);
    if (own.size() != 4 || !given || given->size() != 5) return std::nullopt;
    Dims& sizes = *given;
    for (std::size_t dim = 0; dim < 4; ++dim) {
      std::int64_t& size = sizes[dim < 2 ? dim : dim + 1];
      if (size == -1) size = own[dim];
      if (size != own[dim]) return std::nullopt;
    }
    if (!reshaping.apply(sizes, values) || sizes.size() != 4) return std::nullopt;
    return IntList(sizes) == IntList{own[0], sizes[1], own[2], own[3]} ? std::optional(sizes[1])
                                                                       : std::nullopt;
  }
};

class AttentionOverSharedHeads final : public LaidOutFusion {
 public:
  AttentionOverSharedHeads(const Call& call, RepeatedHeads key, RepeatedHeads value)
      : call_(call), key_(std::move(key)), value_(std::move(value)) {}

  bool run(std::span<Value> values, std::span<const VariableId> /*last_uses*/) const override {
    ValueView args[8];
    for (std::size_t i = 0; i < std::size(args); ++i) {
      const Operand& operand = call_.args[i];
      args[i] = operand.kind == Operand::Kind::Variable ? values[operand.variable] : operand.literal;
      if (args[i].tag() == Tag::Tensor && !is_plain_cpu(args[i].tensor())) return false;
    }
    if (args[0].tag() != Tag::Tensor || args[0].tensor().dim() != 4) return false;
    const std::int64_t heads = args[0].tensor().size(1);
    if (key_.count(values) != heads || value_.count(values) != heads) return false;
    args[1] = values[key_.source];
    args[2] = values[value_.source];
    args[7] = true;  // enable_gqa
    return try_call(call_.op.value(), args, values.subspan(call_.results[0].variable, 1));
  }

 private:
  const Call& call_;
  RepeatedHeads key_;
  RepeatedHeads value_;
};

bool slices_everything(const Draft& draft, const Call& call) {
  if (aten_name(call) != "slice.Tensor") return false;
  const double dim = draft.number(call.args[1]).value_or(-1);
  return dim >= 0 && dim < 5 && literal_of(call, "start") == ValueView(0) &&
         literal_of(call, "step") == ValueView(1) &&
         literal_of(call, "end") == ValueView(std::numeric_limits<std::int64_t>::max());
}

/// Goes back from an argument of the attention.
std::optional<RepeatedHeads> read_repeated_heads(const Draft& draft, const Operand& argument,
                                                 std::vector<Position>& calls) {
  const Dataflow& flow = draft.flow;
  RepeatedHeads heads{argument.variable};
  for (int steps = 0; steps < 8; ++steps) {
    const std::optional<Position> position = flow.producer(heads.source);
    if (!position || draft.free_name(*position).empty() || flow.users(heads.source).size() != 1) break;
    const Call& call = flow.call(*position);
    if (call.args.empty() || !flow.tensor_of(call.args[0])) break;
    heads.source = call.args[0].variable;
    calls.push_back(*position);
    if (heads.expanded != nullptr) {
      if (aten_name(call) == "unsqueeze" && draft.number(call.args[1]) == 2) return heads;
      if (!slices_everything(draft, call)) break;
    } else if (aten_name(call) == "expand") {
      heads.expanded = &call.args[1];
    } else if (Reshaping::accepts(draft, *position)) {
      heads.reshaping.prepend(call);
    } else {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

void share_heads(Draft& draft) {
  const Dataflow& flow = draft.flow;
  for (Position position = 0; position < flow.size(); ++position) {
    if (draft.free_name(position) != "scaled_dot_product_attention" || flow.facts(position).is_random ||
        !flow.result_of(position))
      continue;
    const Call& call = flow.call(position);
    const auto is_simple = [](const Operand& x) {
      return x.kind == Operand::Kind::Variable || x.kind == Operand::Kind::Literal;
    };
    if (!std::ranges::all_of(call.args, is_simple)) continue;
    std::vector<Position> calls{position};
    std::optional<RepeatedHeads> key = read_repeated_heads(draft, call.args[1], calls);
    std::optional<RepeatedHeads> value = read_repeated_heads(draft, call.args[2], calls);
    if (key && value && flow.writes_in(std::ranges::min(calls), position) == 0)
      draft.add({std::move(calls),
                 std::make_unique<AttentionOverSharedHeads>(call, std::move(*key), std::move(*value))});
  }
}

}  // namespace opyard::detail::tracer::optimizer
