#include "graph/optimizer/dataflow.h"

#include <algorithm>
#include <numeric>

#include <opyard/registry/watcher.h>

#include "layers/tracer/operators.h"

#include "graph/needed_operators.h"

namespace opyard::detail::tracer::optimizer {
namespace {

std::string_view base_name(Operator op) {
  std::string_view name = op.name().substr(std::string_view("aten::").size());
  name = name.substr(0, name.find('.'));
  if (name.ends_with('_') && !name.ends_with("__")) name.remove_suffix(1);
  return name;
}

/// Of a composite, whether it is known to return new memory.
bool always_computes(Operator op, std::string_view name) {
  return op.has_tag("pointwise") || op.has_tag("reduction") || name.starts_with("conv") ||
         name.ends_with("_norm") || name.find("pool") != std::string_view::npos ||
         name.starts_with("upsample") ||
         is_among(name, {"linear", "matmul", "softmax", "scaled_dot_product_attention", "relu6", "hardswish",
                         "hardsigmoid", "embedding", "cat", "stack", "lift_fresh_copy", "_to_copy",
                         "_native_batch_norm_legit_no_training"});
}

CallFacts operator_facts(Operator op) {
  const Schema& schema = op.schema();
  CallFacts facts{.may_alias = true, .is_random = op.has_tag("nondeterministic_seeded") || draws_numbers(op)};
  if (!is_built_in(op)) return facts;
  // A plugin may supply what a selective build lacks, and be reloaded.
  const std::string home = take_snapshot_of("aten::view").owner;
  const Snapshot::Operator described = take_snapshot_of(op.name());
  bool is_composite = true;
  for (const Snapshot::Kernel& kernel : described.kernels) {
    if (kernel.key != "CPU" && !kernel.key.starts_with("Composite")) continue;
    if (kernel.owner != home) return facts;
    is_composite &= kernel.key != "CPU";
  }
  if (described.owner != home) return facts;
  facts.name = base_name(op);
  facts.may_alias =
      std::ranges::any_of(schema.returns, [](const auto& x) { return has_alias_mark(x.type); }) ||
      facts.name.find("unsafe") != std::string_view::npos ||
      (is_composite && !always_computes(op, facts.name));
  return facts;
}

}  // namespace

std::string_view aten_name(const Call& call) {
  constexpr std::string_view prefix = "aten::";
  return call.name().starts_with(prefix) ? call.name().substr(prefix.size()) : std::string_view();
}

std::optional<Operator> optional_operator(std::string_view name) {
  return existing_operator(std::string("aten::").append(name));
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

const Operand* argument_of(const Call& call, std::string_view name) {
  const std::vector<Argument>& declared = call.op.value().schema().arguments;
  const auto found = std::ranges::find(declared, name, &Argument::name);
  return found == declared.end() ? nullptr : &call.args[found - declared.begin()];
}

std::optional<ValueView> literal_of(const Call& call, std::string_view name) {
  const Operand* const operand = argument_of(call, name);
  if (operand == nullptr) return ValueView();
  return operand->kind == Operand::Kind::Literal ? std::optional<ValueView>(operand->literal) : std::nullopt;
}

Dataflow::Dataflow(const Program& program, const std::vector<MemoryUse>& uses)
    : program_(program), uses_(uses), family_(program.variables.size()), memories_(family_.size()) {
  facts_.reserve(program.body.calls.size());
  writes_before_.push_back(0);
  for (const Call& call : program.body.calls)
    writes_before_.push_back(writes_before_.back() + (facts_.emplace_back(facts_of(call)).writes ? 1 : 0));
  list_users();

  std::iota(family_.begin(), family_.end(), 0);
  // The caller may pass one tensor twice, or a buffer of the state.
  std::vector<VariableId> outside = program.body.inputs;
  for (const Constant& constant : program.constants) {
    const Buffer& buffer = program.buffers[constant.buffer];
    if (buffer.is_state || buffer.per_run) outside.push_back(constant.variable);
  }
  for (const VariableId id : outside) family_[id] = outside[0];
  for (Position position = 0; position < size(); ++position) join_families(position);
  for (VariableId id = 0; id < family_.size(); ++id) family_[id] = root(id);
  for (Position position = 0; position < size(); ++position) note_effects(position);
  for (const Operand& output : program.body.outputs) memories_[family_[output.variable]].escapes = true;
  std::ranges::copy_if(outside, std::back_inserter(updated_),
                       [&](VariableId id) { return uses[id].is_written; });
}

CallFacts Dataflow::facts_of(const Call& call) {
  if (!call.op) return {.writes = !call.blocks.empty(), .may_alias = !call.blocks.empty()};
  const auto [found, is_new] = by_operator_.try_emplace(&OperatorAccess::slot(*call.op));
  if (is_new) found->second = operator_facts(*call.op);
  CallFacts facts = found->second;
  // With no autograd, `detach_` changes nothing.
  for (std::size_t i = 0; facts.name != "detach" && i < call.op->schema().arguments.size(); ++i)
    facts.writes |= writes_argument(call, i);
  if (facts.name == "scaled_dot_product_attention")
    facts.is_random = literal_of(call, "dropout_p") != ValueView(0.0);
  if (facts.name.ends_with("dropout")) facts.is_random = literal_of(call, "train") != ValueView(false);
  return facts;
}

void Dataflow::list_users() {
  const auto for_each_use = [&](const auto& visit) {
    for (Position position = size() + 1; position-- > 0;) {
      for (const Operand& operand : position == size() ? program_.body.outputs : call(position).args)
        for_each_variable(operand, [&](VariableId id) { visit(id, position); });
    }
  };
  first_user_.resize(program_.variables.size() + 1);
  for_each_use([&](VariableId id, Position) { ++first_user_[id]; });
  std::partial_sum(first_user_.begin(), first_user_.end(), first_user_.begin());
  users_.resize(first_user_.back());
  for_each_use([&](VariableId id, Position position) { users_[--first_user_[id]] = position; });

  producers_.assign(program_.variables.size(), size());
  for (Position position = 0; position < size(); ++position) {
    for (const Operand& result : call(position).results)
      for_each_variable(result, [&](VariableId id) { producers_[id] = position; });
  }
}

VariableId Dataflow::root(VariableId id) {
  while (family_[id] != id) id = family_[id] = family_[family_[id]];
  return id;
}

void Dataflow::join_families(Position position) {
  if (!facts_[position].may_alias) return;
  const Call& made = call(position);
  std::optional<VariableId> first;
  const auto join = [&](VariableId id) {
    if (variable(id).tag != Tag::Tensor) return;
    if (!first) first = root(id);
    family_[root(id)] = *first;
  };
  for (const Operand& result : made.results) for_each_variable(result, join);
  if (!first) return;
  // Where a built-in operator marks an alias, it has no other. But `set_` takes the memory of its source.
  const bool goes_by_marks = !facts_[position].name.empty() && facts_[position].name != "set" &&
                             has_alias_mark(made.op.value().schema().returns[0].type);
  for (std::size_t i = 0; i < made.args.size(); ++i) {
    if (!goes_by_marks || has_alias_mark(made.op.value().schema().arguments[i].type))
      for_each_variable(made.args[i], join);
  }
}

void Dataflow::note_effects(Position position) {
  const Call& made = call(position);
  const std::size_t declared = made.op ? made.op->schema().arguments.size() : 0;
  for (std::size_t i = 0; i < made.args.size(); ++i) {
    const bool writes = facts_[position].writes && (i >= declared || writes_argument(made, i));
    for_each_variable(made.args[i], [&](VariableId id) {
      if (variable(id).tag != Tag::Tensor) return;
      Memory& memory = memories_[family_[id]];
      if (writes) memory.end_of_writes = position + 1;
      memory.escapes |= facts_[position].name.empty();
    });
  }
}

std::optional<VariableId> Dataflow::tensor_of(const Operand& operand) const {
  const bool is_tensor =
      operand.kind == Operand::Kind::Variable && variable(operand.variable).tag == Tag::Tensor;
  return is_tensor ? std::optional(operand.variable) : std::nullopt;
}

std::optional<VariableId> Dataflow::result_of(Position position) const {
  const std::vector<Operand>& results = call(position).results;
  for (std::size_t i = 1; i < results.size(); ++i) {
    if (results[i].kind != Operand::Kind::Variable || !users(results[i].variable).empty())
      return std::nullopt;
  }
  const std::optional<VariableId> result = results.empty() ? std::nullopt : tensor_of(results[0]);
  return result && !is_addressed(*result) && variable(*result).geometry.strides.empty() ? result
                                                                                        : std::nullopt;
}

std::optional<Position> Dataflow::producer(VariableId id) const {
  return producers_[id] == size() ? std::nullopt : std::optional(producers_[id]);
}

std::span<const Position> Dataflow::users(VariableId id) const {
  return std::span(users_).subspan(first_user_[id], first_user_[id + 1] - first_user_[id]);
}

std::uint32_t Dataflow::writes_in(Position first, Position last) const {
  return writes_before_[last + 1] - writes_before_[first];
}

}  // namespace opyard::detail::tracer::optimizer
