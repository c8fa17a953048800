#include "graph/schedule.h"

#include <algorithm>

#include <opyard/kernel/element.h>
#include <opyard/tensor/memory.h>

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
  for (const Operand& result : call.results) for_each_variable(result, [&](VariableId) { defines = true; });
  return call.op && !defines && !call.results.empty() && !reads_property(*call.op) &&
         std::ranges::none_of(call.op->schema().arguments, writes);
}

template <class Container>
std::uint32_t end_of(const Container& container) {
  return static_cast<std::uint32_t>(container.size());
}

class ScheduleBuilder {
 public:
  ScheduleBuilder(Schedule& schedule, const Program& program, const std::vector<MemoryUse>& uses,
                  bool holds_numbers)
      : schedule_(schedule),
        program_(program),
        uses_(uses),
        holds_numbers_(holds_numbers),
        last_user_(program.variables.size()) {
    schedule.blocks.resize(1);
  }

  std::vector<Task> all_calls(const Block& block) const {
    std::vector<Task> tasks(block.calls.size());
    for (std::uint32_t i = 0; i < tasks.size(); ++i) {
      const Call& call = block.calls[i];
      tasks[i] = {.position = i,
                  .may_reshape = program_.exported && call.name() == "aten::view" &&
                                 !uses_[call.args[0].variable].is_written};
    }
    return tasks;
  }

  void fill(std::size_t index, const Block& block, std::span<const Task> tasks) {
    for (const Task& task : tasks) {
      if (task.fusion == nullptr)
        for_each_use(block.calls[task.position], [&](VariableId id) { last_user_[id] = &task; });
    }
    for (const Operand& output : block.outputs)
      for_each_variable(output, [&](VariableId id) { last_user_[id] = nullptr; });

    std::vector<Step> steps;
    steps.reserve(tasks.size());
    for (const Task& task : tasks) {
      Step& step = steps.emplace_back(Step{task});
      step.first_source = end_of(schedule_.sources);
      step.last_uses_begin = step.last_uses_end = end_of(schedule_.last_uses);
      if (task.fusion == nullptr) describe(block.calls[task.position], task, step);
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
      // Reading the clock would show in the time of calls that are known to be small.
      steps[i].polls |= i % 16 == 0;
      for (const Step& replaced : std::span(steps).subspan(i + 1, steps[i].replaced)) {
        steps[i].polls |= replaced.polls;
        steps[i].last_uses_end = replaced.last_uses_end;
      }
    }
    schedule_.blocks[index] = {&block, std::move(steps), end_of(schedule_.sources)};
    add_sources(block.outputs, false);
  }

 private:
  template <class Visit>
  void for_each_use(const Call& call, const Visit& visit) const {
    for (const std::vector<Operand>* operands : {&call.args, &call.results}) {
      for (const Operand& operand : *operands) {
        for_each_variable(operand, [&](VariableId id) {
          visit(id);
          if (const auto& same_as = program_.variables[id].same_as) visit(*same_as);
        });
      }
    }
  }

  void describe(const Call& call, const Task& task, Step& step) {
    step.op = call.op;
    step.no_grad = call.no_grad;
    step.only_reads = only_reads(call);
    step.polls = call.op && (program_.any_sizes || !is_built_in(*call.op));
    if (task.may_reshape && !schedule_.reshape) schedule_.reshape = existing_operator("aten::reshape");
    step.may_reshape &= schedule_.reshape.has_value();
    if (program_.exported && call.results.size() == 1 && call.results[0].kind == Operand::Kind::Variable &&
        program_.variables[call.results[0].variable].geometry.strides.empty())
      step.result = call.results[0].variable;

    // Such an operator neither keeps nor returns its second operand.
    const bool shares_numbers =
        holds_numbers_ && call.op && is_built_in(*call.op) && call.op->has_tag("pointwise");
    add_sources(call.args, shares_numbers);
    step.argument_count = end_of(call.args);
    schedule_.most_results = std::max(schedule_.most_results, call.results.size());
    for_each_use(call, [&](VariableId id) {
      step.polls |= is_large(program_.variables[id]);
      if (last_user_[id] != &task) return;
      last_user_[id] = nullptr;
      schedule_.last_uses.push_back(id);
    });
    step.last_uses_end = end_of(schedule_.last_uses);

    step.first_block = end_of(schedule_.blocks);
    schedule_.blocks.resize(schedule_.blocks.size() + call.blocks.size());
    for (std::size_t i = 0; i < call.blocks.size(); ++i)
      fill(step.first_block + i, call.blocks[i], all_calls(call.blocks[i]));
  }

  void add_sources(const std::vector<Operand>& operands, bool shares_numbers) {
    const std::uint32_t first = end_of(schedule_.sources);
    for (const Operand& operand : operands) {
      if (shares_numbers && &operand != operands.data() && operand.kind == Operand::Kind::NumberAsTensor &&
          operand.items[0].kind == Operand::Kind::Literal) {
        schedule_.sources.push_back({schedule_.numbers.emplace_back(
            tensor_of_number(operand.items[0].literal.to<Scalar>(), operand.literal.to<ScalarType>()))});
      } else {
        operand.walk([&](const Operand& part) { schedule_.sources.push_back(source_of(part)); });
      }
    }
    schedule_.most_operands = std::max(schedule_.most_operands, schedule_.sources.size() - first);
  }

  static Source source_of(const Operand& operand) {
    using enum Source::Kind;
    switch (operand.kind) {
      case Operand::Kind::Variable: return {{}, operand.variable, Variable};
      case Operand::Kind::ReplayDevice: return {{}, 0, ReplayDevice};
      case Operand::Kind::Container: return {{}, end_of(operand.items), Container, operand.container};
      case Operand::Kind::NumberAsTensor: return {operand.literal, 0, NumberAsTensor};
      case Operand::Kind::Literal: break;
    }
    return {operand.literal, 0, operand.literal.tag() == Tag::Device ? Device : Literal};
  }

  Schedule& schedule_;
  const Program& program_;
  const std::vector<MemoryUse>& uses_;
  bool holds_numbers_;
  std::vector<const Task*> last_user_;  ///< By variable. Null for one that outlasts its block's calls.
};

}  // namespace

Schedule::Schedule(const Program& program, const std::vector<MemoryUse>& uses) {
  ScheduleBuilder builder(*this, program, uses, false);
  builder.fill(0, program.body, builder.all_calls(program.body));
}

Schedule::Schedule(const Program& program, const std::vector<MemoryUse>& uses, std::span<const Task> body) {
  ScheduleBuilder(*this, program, uses, true).fill(0, program.body, body);
}

Tensor tensor_of_number(Scalar number, ScalarType dtype) {
  Tensor made = make_tensor({}, dtype);
  visit_dtype<dtypes::all>(dtype, [&]<class T>() { *made.data<T>() = scalar_cast<T>(number); });
  return made;
}

}  // namespace opyard::detail::tracer
