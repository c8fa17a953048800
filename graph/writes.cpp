#include "graph/writes.h"

#include <algorithm>
#include <numeric>

namespace opyard::detail::tracer {
namespace {

bool has_alias_mark(const Type& type) {
  return !type.alias.empty() || std::ranges::any_of(type.elements, has_alias_mark);
}

/// The schemas of norms do not mark the running statistics.
bool updates_running_stats(const Call& call, Operator op) {
  const std::vector<Argument>& declared = op.schema().arguments;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (declared[i].name == "training" || declared[i].name == "use_input_stats")
      return call.args[i].literal != ValueView(false);
  }
  return op.has_tag("updates_running_stats");
}

/// Sorts variables into sets that may share memory.
class WriteFinder {
 public:
  explicit WriteFinder(const Program& program) : variables_(program.variables), parents_(variables_.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for_each_call(program.body, [&](const Call& call) { call.op ? add(call, *call.op) : add_blocks(call); });
  }

  std::vector<bool> written() {
    std::vector<bool> all(parents_.size());
    for (const VariableId id : targets_) all[root(id)] = true;
    for (VariableId id = 0; id < all.size(); ++id) all[id] = all[root(id)];
    return all;
  }

 private:
  VariableId root(VariableId id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  template <class Visit>
  void each_tensor(const Operand& operand, const Visit& visit) const {
    operand.walk([&](const Operand& part) {
      if (part.kind == Operand::Kind::Variable && variables_[part.variable].tag == Tag::Tensor)
        visit(part.variable);
    });
  }

  void join(const Operand& a, const Operand& b) {
    std::optional<VariableId> first;
    const auto add_to_set = [&](VariableId id) {
      if (!first) first = root(id);
      parents_[root(id)] = *first;
    };
    each_tensor(a, add_to_set);
    if (first) each_tensor(b, add_to_set);
  }

  /// `x.to(dtype)` is marked as a view, and is none if it converts.
  bool converts(const Call& call) const {
    return call.name().starts_with("aten::to.") &&
           variables_[call.args[0].variable].dtype != variables_[call.results[0].variable].dtype;
  }

  void add(const Call& call, Operator op) {
    const Schema& schema = op.schema();
    for (std::size_t i = 0; i < schema.arguments.size(); ++i) {
      const Argument& argument = schema.arguments[i];
      if (argument.type.writes() || (argument.name.starts_with("running_") && updates_running_stats(call, op)))
        each_tensor(call.args[i], [&](VariableId id) { targets_.push_back(id); });
      if (!has_alias_mark(argument.type)) continue;
      for (std::size_t j = 0; j < std::min(schema.returns.size(), call.results.size()); ++j) {
        if (has_alias_mark(schema.returns[j].type) && !converts(call)) join(call.args[i], call.results[j]);
      }
    }
  }

  void add_blocks(const Call& call) {
    const std::size_t skipped = call.kind == Call::Kind::Cond ? 1 : 0;
    for (const Block& block : call.blocks) {
      for (std::size_t i = 0; i < block.inputs.size(); ++i) join(call.args[skipped + i], Operand::of(block.inputs[i]));
      if (block.outputs.size() != call.results.size()) continue;
      for (std::size_t i = 0; i < block.outputs.size(); ++i) join(block.outputs[i], call.results[i]);
    }
  }

  const std::vector<Variable>& variables_;
  std::vector<VariableId> parents_;
  std::vector<VariableId> targets_;
};

}  // namespace

std::vector<bool> written_variables(const Program& program) { return WriteFinder(program).written(); }

}  // namespace opyard::detail::tracer
