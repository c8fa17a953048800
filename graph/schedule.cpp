#include "graph/schedule.h"

#include <algorithm>

#include "graph/needed_operators.h"
#include "layers/tracer/operators.h"

namespace opyard::detail::tracer {
namespace {

bool is_large(const Variable& variable) {
  double count = 1;
  for (const std::int64_t size : variable.geometry.sizes) count *= static_cast<double>(size);
  return count > 1024;
}

bool only_reads(const Call& call) {
  const auto writes = [](const Argument& argument) { return argument.type.writes(); };
  bool defines = false;
  for (const Operand& result : call.results)
    result.walk([&](const Operand& part) { defines |= part.kind == Operand::Kind::Variable; });
  return call.op && !defines && !call.results.empty() && !reads_property(*call.op) &&
         std::ranges::none_of(call.op->schema().arguments, writes);
}

std::optional<Operator> reshape_for(const Call& call, const std::vector<MemoryUse>& uses) {
  const bool may_copy = call.name() == "aten::view" && !uses[call.args[0].variable].is_written;
  return may_copy ? existing_operator("aten::reshape") : std::nullopt;
}

/// `needed_later` is by variable.
std::vector<Step> steps_of(const Block& block, const Program& program, const std::vector<MemoryUse>& uses,
                           std::vector<bool>& needed_later, Schedule& schedule) {
  std::size_t operands = 0;
  for (const Operand& output : block.outputs) {
    output.walk([&](const Operand& part) {
      schedule.most_operands = std::max(schedule.most_operands, ++operands);
      if (part.kind == Operand::Kind::Variable) needed_later[part.variable] = true;
    });
  }
  std::vector<Step> steps(block.calls.size());
  for (std::size_t i = steps.size(); i-- > 0;) {
    const Call& call = block.calls[i];
    Step& step = steps[i];
    step.only_reads = only_reads(call);
    if (program.exported) step.reshape = reshape_for(call, uses);
    // Reading the clock would show in the time of calls that are known to be small.
    step.polls = i % 16 == 0 || (call.op && (program.any_sizes || !is_built_in(*call.op)));
    const auto use = [&](VariableId id) {
      if (!needed_later[id]) step.last_uses.push_back(id);
      needed_later[id] = true;
    };
    operands = 0;
    const auto visit = [&](const Operand& operand) {
      schedule.most_operands = std::max(schedule.most_operands, ++operands);
      if (operand.kind != Operand::Kind::Variable) return;
      step.polls |= is_large(program.variables[operand.variable]);
      use(operand.variable);
      if (const auto& same_as = program.variables[operand.variable].same_as) use(*same_as);
    };
    for (const Operand& result : call.results) result.walk(visit);
    for (const Operand& argument : call.args) argument.walk(visit);
    for (const Block& inner : call.blocks)
      step.blocks.push_back(steps_of(inner, program, uses, needed_later, schedule));
    schedule.most_results = std::max(schedule.most_results, call.results.size());
  }
  return steps;
}

}  // namespace

Schedule::Schedule(const Program& program, const std::vector<MemoryUse>& uses) {
  std::vector<bool> needed_later(program.variables.size());
  steps = steps_of(program.body, program, uses, needed_later, *this);
}

}  // namespace opyard::detail::tracer
