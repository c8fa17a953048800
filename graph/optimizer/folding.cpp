#include <algorithm>

#include "graph/frame.h"
#include "graph/optimizer/passes.h"

namespace opyard::detail::tracer::optimizer {
namespace {

// Folding is for masks, positions and views. It must not make a second copy of a model's weights.
constexpr double most_bytes_of_a_result = 4 << 20;
constexpr double most_folded_bytes = 32 << 20;

class ConstantFolder {
 public:
  ConstantFolder(Draft& draft, const Schedule& plain, TensorList stored)
      : draft_(draft), flow_(draft.flow), frame_(flow_.program(), plain, Device()) {
    const Program& program = flow_.program();
    for (std::size_t i = 0; i < stored.size(); ++i) {
      const Constant& constant = program.constants[i];
      const Buffer& buffer = program.buffers[constant.buffer];
      if (!buffer.is_state && !buffer.per_run) frame_.values[constant.variable] = stored[i];
    }
  }

  void run() && {
    for (Position position = 0; position < flow_.size(); ++position) {
      if (may_fold(position) && fold(position)) draft_.fates[position] = Draft::Fate::Folded;
    }
    draft_.constants = std::move(frame_.values);
  }

 private:
  bool is_constant(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Variable) return !frame_.values[operand.variable].is_none();
    if (operand.literal.tag() == Tag::Device) return operand.literal.to<Device>().is_cpu();
    return std::ranges::all_of(operand.items, [&](const Operand& item) { return is_constant(item); });
  }

  bool may_fold(Position position) const {
    const Call& call = flow_.call(position);
    const CallFacts& facts = flow_.facts(position);
    if (!std::ranges::all_of(call.args, [&](const Operand& x) { return is_constant(x); })) return false;
    if (call.kind == Call::Kind::Arithmetic) return true;
    if (facts.name.empty() || facts.writes || facts.is_random) return false;
    if (call.results.empty()) return facts.name.starts_with("_assert");
    const bool is_view = call.op.value().has_tag("view");
    bool may = true;
    for_each_result(call, [&](VariableId id) {
      const Variable& result = flow_.variable(id);
      if (result.tag != Tag::Tensor) return;
      auto bytes = static_cast<double>(element_size(result.dtype));
      for (const std::int64_t size : result.geometry.sizes) bytes *= static_cast<double>(size);
      const bool converts = facts.name == "to" && flow_.variable(call.args[0].variable).dtype != result.dtype;
      may &= !flow_.is_written(id) && !flow_.escapes(id) && ((is_view && !converts) || has_room(bytes));
    });
    return may;
  }

  bool fold(Position position) {
    const Call& call = flow_.call(position);
    if (flow_.facts(position).name == "detach") {
      // The call of `detach_` would count as a write.
      for_each_result(call, [&](VariableId id) { frame_.values[id] = frame_.values[call.args[0].variable]; });
      return true;
    }
    bool is_kept = true;
    try {
      frame_.run_alone(position);
    } catch (const Error&) {
      is_kept = false;  // A replay reports it, in its turn.
    }
    for_each_result(call, [&](VariableId id) { is_kept = is_kept && admit(frame_.values[id], call); });
    if (!is_kept) for_each_result(call, [&](VariableId id) { frame_.values[id] = Value(); });
    return is_kept;
  }

  /// Counts the memory of a result that may be kept.
  bool admit(const Value& result, const Call& call) {
    if (result.tag() != Tag::Tensor) return result.is_none() || result.is_in(tag_sets::numbers);
    const Tensor& tensor = result.tensor();
    if (!is_plain_cpu(tensor)) return false;
    if (!call.args.empty() && flow_.tensor_of(call.args[0]) &&
        tensor.shares_storage_with(frame_.values[call.args[0].variable].tensor()))
      return true;
    const auto bytes = static_cast<double>(tensor.storage_bytes());
    if (!has_room(bytes)) return false;
    folded_bytes_ += bytes;
    // A composite may have filled it in place. From here on, a new version is a sign of a wrong write.
    TensorAccess::checked(tensor).storage->version = 0;
    return true;
  }

  bool has_room(double bytes) const {
    return bytes <= most_bytes_of_a_result && folded_bytes_ + bytes <= most_folded_bytes;
  }

  template <class Visit>
  static void for_each_result(const Call& call, const Visit& visit) {
    for (const Operand& result : call.results) for_each_variable(result, visit);
  }

  Draft& draft_;
  const Dataflow& flow_;
  Frame frame_;
  double folded_bytes_ = 0;
};

}  // namespace

void fold_constants(Draft& draft, const Schedule& plain, TensorList stored) {
  ConstantFolder(draft, plain, stored).run();
}

}  // namespace opyard::detail::tracer::optimizer
