// Fusions pick their own strides, as a convolution does channels-last, and most operators pass those on with
// no change to any value. This finds where the strides of the plain replay must be back.

#include "graph/optimizer/layouts.h"

#include <algorithm>

#include <opyard/registry/lookup.h>

#include "graph/optimizer/passes.h"

namespace opyard::detail::tracer::optimizer {
namespace {

bool mentions(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

std::int64_t stride_past(std::int64_t stride, std::int64_t size) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(stride) * std::max<std::uint64_t>(size, 1));
}

class Restorer final : public Fusion {
 public:
  explicit Restorer(VariableId id) : id_(id) {}

  bool run(std::span<Value> values, std::span<const VariableId> /*last_uses*/) const override {
    values[id_] = in_row_major(values[id_].tensor());
    return true;
  }

 private:
  VariableId id_;
};

class LayoutAnalysis {
 public:
  explicit LayoutAnalysis(Draft& draft)
      : draft_(draft),
        flow_(draft.flow),
        rewrite_of_(flow_.size()),
        is_row_major_(draft.constants.size()),
        may_differ_(is_row_major_.size()),
        matters_(is_row_major_.size()) {
    draft.restores_layout.resize(is_row_major_.size());
    for (Rewrite& rewrite : draft.rewrites) {
      for (const Position position : rewrite.calls) rewrite_of_[position] = &rewrite;
    }
  }

  void run() {
    for (const VariableId id : flow_.program().body.inputs) {
      const Geometry& example = flow_.variable(id).geometry;
      is_row_major_[id] = IntList(example.strides) == row_major_strides(example.sizes);
    }
    for (VariableId id = 0; id < is_row_major_.size(); ++id) {
      if (draft_.constants[id].tag() == Tag::Tensor)
        is_row_major_[id] = is_row_major(draft_.constants[id].tensor());
    }
    for (Position position = 0; position < flow_.size(); ++position) {
      if (draft_.fates[position] != Draft::Fate::Folded) look_forward(position);
    }
    for (const Operand& output : flow_.program().body.outputs) matters_[output.variable] = true;
    for (Position position = flow_.size(); position-- > 0;) {
      if (draft_.fates[position] != Draft::Fate::Folded) look_back(position);
    }
  }

 private:
  template <class Visit>
  void each_tensor(const std::vector<Operand>& operands, const Visit& visit) const {
    for (const Operand& operand : operands) {
      for_each_variable(operand, [&](VariableId id) {
        if (flow_.variable(id).tag == Tag::Tensor) visit(id);
      });
    }
  }

  /// Whether its results are row-major, whatever its arguments are.
  static bool ignores_order(std::string_view name) {
    return is_among(name, {"linear", "addmm", "mm", "bmm", "layer_norm", "native_layer_norm"});
  }

  /// Whether its results are row-major if its arguments are.
  bool keeps_order(Position position) const {
    const Call& call = flow_.call(position);
    const std::string_view name = flow_.facts(position).name;
    if (name.empty()) return false;
    const std::optional<ValueView> format = literal_of(call, "memory_format");
    if (format != ValueView() && format != ValueView(MemoryFormat::Preserve) &&
        format != ValueView(MemoryFormat::Contiguous))
      return false;
    return call.op.value().has_tag("pointwise") || name.starts_with("conv") || name.starts_with("upsample") ||
           mentions(name, "pool") || mentions(name, "batch_norm") || mentions(name, "group_norm") ||
           mentions(name, "pad") || mentions(name, "dropout") || mentions(name, "softmax") ||
           is_among(name, {"cat", "mean", "relu6", "hardswish", "hardsigmoid", "matmul", "view", "reshape",
                           "flatten", "unsqueeze", "to"});
  }

  /// Whether what the call does, and not only how its results lie, may depend on its arguments' strides.
  bool sees_strides(Position position) const {
    const Call& call = flow_.call(position);
    const CallFacts& facts = flow_.facts(position);
    if (facts.name.empty() || facts.is_random || addresses_storage(call.op.value()) ||
        (call.op.value().has_tag("inplace_view") && facts.name != "detach"))
      return true;
    if (facts.name == "_assert_tensor_metadata") return literal_of(call, "stride") != ValueView();
    for (const std::string_view part : {"view", "alias", "stride", "storage", "is_"}) {
      if (mentions(facts.name, part) && aten_name(call) != "view") return true;
    }
    // It may give a view for some strides and a copy for others, which a later write would tell apart.
    bool is_written = false;
    if (facts.may_alias && !facts.writes && !mentions(facts.name, "dropout"))
      each_tensor(call.args, [&](VariableId id) { is_written |= flow_.is_written_after(id, position); });
    return is_written;
  }

  void look_forward(Position position) {
    const Call& call = flow_.call(position);
    const bool is_fixed = ignores_order(flow_.facts(position).name);
    bool all_row_major = true;
    bool any_differs = false;
    each_tensor(call.args, [&](VariableId id) {
      all_row_major &= is_row_major_[id];
      any_differs |= may_differ_[id];
    });
    const Rewrite* const rewrite = rewrite_of_[position];
    each_tensor(call.results, [&](VariableId id) {
      is_row_major_[id] = is_fixed || (all_row_major && keeps_order(position));
      may_differ_[id] = (any_differs && !is_fixed) || (rewrite != nullptr && rewrite->picks_strides);
    });
  }

  /// Whether a copy of this result is the best way back to the plain replay's strides.
  bool restores_here(VariableId id, Position position) const {
    if (!may_differ_[id] || !is_row_major_[id]) return false;
    if (const Rewrite* const rewrite = rewrite_of_[position])
      return rewrite->picks_strides && rewrite->calls.back() == position;
    // Its argument is smaller.
    return !flow_.facts(position).may_alias && !flow_.facts(position).name.starts_with("upsample");
  }

  void look_back(Position position) {
    const Call& call = flow_.call(position);
    bool results_matter = false;
    each_tensor(call.results, [&](VariableId id) {
      draft_.restores_layout[id] = matters_[id] && restores_here(id, position);
      results_matter |= matters_[id] && !draft_.restores_layout[id];
    });
    if (const Rewrite* const rewrite = rewrite_of_[position];
        rewrite != nullptr && rewrite->calls.back() == position)
      rewrite->fusion->keeps_strides = results_matter;
    if ((results_matter && !ignores_order(flow_.facts(position).name)) || sees_strides(position))
      each_tensor(call.args, [&](VariableId id) { matters_[id] = true; });
  }

  Draft& draft_;
  const Dataflow& flow_;
  std::vector<Rewrite*> rewrite_of_;  ///< By position.
  // By variable.
  std::vector<bool> is_row_major_;  ///< In the plain replay, for certain.
  std::vector<bool> may_differ_;    ///< From the plain replay, in its strides.
  std::vector<bool> matters_;       ///< It must not.
};

}  // namespace

Dims row_major_strides(IntList sizes) {
  Dims strides(sizes.size(), 1);
  for (std::size_t dim = sizes.size(); dim-- > 1;) strides[dim - 1] = stride_past(strides[dim], sizes[dim]);
  return strides;
}

Dims channels_last_strides(IntList sizes) {
  Dims strides(sizes.size(), 1);
  std::int64_t step = sizes[1];
  for (std::size_t dim = sizes.size(); dim-- > 2;)
    strides[dim] = std::exchange(step, stride_past(step, sizes[dim]));
  strides[0] = step;
  return strides;
}

bool is_row_major(const Tensor& tensor) { return tensor.strides() == row_major_strides(tensor.sizes()); }

bool is_channels_last(const Tensor& tensor) {
  return tensor.dim() == 4 && tensor.numel() > 0 && tensor.strides() == channels_last_strides(tensor.sizes());
}

Tensor in_row_major(const Tensor& tensor) {
  if (is_row_major(tensor)) return tensor;
  return call("aten::clone", {tensor}, {{"memory_format", MemoryFormat::Contiguous}}).to<Tensor>();
}

std::unique_ptr<Fusion> make_restorer(VariableId id) { return std::make_unique<Restorer>(id); }

void settle_layouts(Draft& draft) { LayoutAnalysis(draft).run(); }

}  // namespace opyard::detail::tracer::optimizer
