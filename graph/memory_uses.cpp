#include "graph/memory_uses.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include <opyard/detail/fail.h>

namespace opyard::detail::tracer {
namespace {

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
class AliasSets {
 public:
  explicit AliasSets(const Program& program)
      : variables_(program.variables), parents_(variables_.size()), uses_(variables_.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for_each_call(program.body, [&](const Call& call) { call.op ? add(call, *call.op) : add_blocks(call); });
  }

  std::vector<MemoryUse> uses() && {
    for (const auto fact : {&MemoryUse::is_written, &MemoryUse::is_addressed}) {
      for (VariableId id = 0; id < uses_.size(); ++id) uses_[root(id)].*fact |= uses_[id].*fact;
      for (VariableId id = 0; id < uses_.size(); ++id) uses_[id].*fact = uses_[root(id)].*fact;
    }
    for (VariableId id = 0; id < uses_.size(); ++id) uses_[id].family = root(id);
    return std::move(uses_);
  }

 private:
  VariableId root(VariableId id) {
    while (parents_[id] != id) id = parents_[id] = parents_[parents_[id]];
    return id;
  }

  template <class Visit>
  void each_tensor(const Operand& operand, const Visit& visit) const {
    for_each_variable(operand, [&](VariableId id) {
      if (variables_[id].tag == Tag::Tensor) visit(id);
    });
  }

  void join(const Operand& base, const Operand& view) {
    std::optional<VariableId> first;
    const auto add_to_set = [&](VariableId id) {
      if (!first) first = root(id);
      parents_[root(id)] = *first;
    };
    each_tensor(base, add_to_set);
    if (!first) return;
    each_tensor(view, [&](VariableId id) {
      add_to_set(id);
      uses_[id].is_view = true;
    });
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
      if (writes_argument(call, i)) each_tensor(call.args[i], [&](VariableId id) { note_write(id, call); });
      if (addresses_storage(op))
        each_tensor(call.args[i], [&](VariableId id) { uses_[id].is_addressed = true; });
      if (!has_alias_mark(argument.type)) continue;
      for (std::size_t j = 0; j < std::min(schema.returns.size(), call.results.size()); ++j) {
        if (has_alias_mark(schema.returns[j].type) && !converts(call)) join(call.args[i], call.results[j]);
      }
    }
    if (op.has_tag("conjugate_view")) {
      each_tensor(call.args[0], [&](VariableId id) {
        if (is_complex(variables_[id].dtype)) conjugated_.insert(root(id));
      });
    }
  }

  void note_write(VariableId id, const Call& call) {
    uses_[id].is_written = true;
    if (!conjugated_.contains(root(id))) return;
    fail<Error>(
        "{} writes to a tensor or to its conjugate, which PyTorch keeps in one memory and opyard in two. "
        "Take "
        "the conjugate after the write, or compute out of place.",
        call.name());
  }

  void add_blocks(const Call& call) {
    const std::size_t skipped = call.kind == Call::Kind::Cond ? 1 : 0;
    for (const Block& block : call.blocks) {
      for (std::size_t i = 0; i < block.inputs.size(); ++i)
        join(call.args[skipped + i], Operand::of(block.inputs[i]));
      if (block.outputs.size() != call.results.size()) continue;
      for (std::size_t i = 0; i < block.outputs.size(); ++i) join(block.outputs[i], call.results[i]);
    }
  }

  const std::vector<Variable>& variables_;
  std::vector<VariableId> parents_;
  std::vector<MemoryUse> uses_;
  std::unordered_set<VariableId> conjugated_;  ///< The roots of the sets that have been so far.
};

}  // namespace

bool writes_argument(const Call& call, std::size_t position) {
  const Operator op = call.op.value();
  const Argument& argument = op.schema().arguments[position];
  return argument.type.writes() || (argument.name.starts_with("running_") && updates_running_stats(call, op));
}

bool has_alias_mark(const Type& type) {
  return !type.alias.empty() || std::ranges::any_of(type.elements, has_alias_mark);
}

std::vector<MemoryUse> memory_uses(const Program& program) {
  return program.exported ? AliasSets(program).uses() : std::vector<MemoryUse>();
}

}  // namespace opyard::detail::tracer
