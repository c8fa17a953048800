#include "graph/optimizer/optimized_body.h"

#include <algorithm>
#include <new>
#include <unordered_set>

#include <opyard/detail/format.h>

#include "graph/optimizer/layouts.h"
#include "graph/optimizer/passes.h"

namespace opyard::detail::tracer {
namespace optimizer {

const Tensor* Draft::float_constant(const Operand& operand) const {
  if (!flow.tensor_of(operand) || constants[operand.variable].tag() != Tag::Tensor) return nullptr;
  const Tensor& tensor = constants[operand.variable].tensor();
  return tensor.dtype() == ScalarType::Float32 ? &tensor : nullptr;
}

std::optional<double> Draft::number(const Operand& operand) const {
  if (const Tensor* const tensor = float_constant(operand))
    return tensor->dim() == 0 ? std::optional<double>(*tensor->data<float>()) : std::nullopt;
  if (operand.kind == Operand::Kind::NumberAsTensor) {
    const auto dtype = operand.literal.to<ScalarType>();
    const std::optional<double> item = number(operand.items[0]);
    const bool is_exact =
        dtype == ScalarType::Float64 || dtype == ScalarType::Float32 ||
        (dtype == ScalarType::Int64 && tag_of(operand.items[0], flow.program().variables) == Tag::Int);
    return is_exact ? item : std::nullopt;
  }
  const Value& value =
      operand.kind == Operand::Kind::Variable ? constants[operand.variable] : operand.literal;
  if (value.tag() != Tag::Int && value.tag() != Tag::Float) return std::nullopt;
  return value.to<Scalar>().to_double();
}

void Draft::add(Rewrite rewrite) {
  std::ranges::sort(rewrite.calls);
  for (const Position position : rewrite.calls) fates[position] = Fate::Fused;
  rewrites.push_back(std::move(rewrite));
}

namespace {

/// Moves the draft's fusions to `fusions`.
std::vector<Task> tasks_of(Draft& draft, std::vector<std::unique_ptr<const Fusion>>& fusions) {
  const Dataflow& flow = draft.flow;
  std::vector<Task> tasks;
  const auto add_call = [&](Position position) {
    const Call& call = flow.call(position);
    tasks.push_back({.position = position,
                     .may_reshape = aten_name(call) == "view" &&
                                    !flow.is_written_after(call.args[0].variable, position)});
  };
  std::vector<Rewrite*> ending_at(flow.size());
  for (Rewrite& rewrite : draft.rewrites) ending_at[rewrite.calls.back()] = &rewrite;
  for (Position position = 0; position < flow.size(); ++position) {
    if (Rewrite* const rewrite = ending_at[position]) {
      tasks.push_back({rewrite->calls.front(), static_cast<std::uint32_t>(rewrite->calls.size()),
                       fusions.emplace_back(std::move(rewrite->fusion)).get()});
      std::ranges::for_each(rewrite->calls, add_call);
    } else if (draft.fates[position] == Draft::Fate::Called) {
      add_call(position);
    }
    for (const Operand& result : flow.call(position).results) {
      for_each_variable(result, [&](VariableId id) {
        if (draft.restores_layout[id])
          tasks.push_back({position, 0, fusions.emplace_back(make_restorer(id)).get()});
      });
    }
  }
  return tasks;
}

void keep_folded(const Draft& draft, TensorList stored, OptimizedBody& body) {
  const Dataflow& flow = draft.flow;
  std::unordered_set<const StorageImpl*> storages;
  for (const Tensor& tensor : stored) storages.insert(TensorAccess::checked(tensor).storage);
  const auto needs_it = [&](Position user) {
    return user == flow.size() || draft.fates[user] != Draft::Fate::Folded;
  };
  for (VariableId id = 0; id < draft.constants.size(); ++id) {
    const Value& value = draft.constants[id];
    if (value.is_none() || !flow.producer(id) || std::ranges::none_of(flow.users(id), needs_it)) continue;
    body.folded.emplace_back(id, value);
    if (value.tag() == Tag::Tensor && storages.insert(TensorAccess::checked(value.tensor()).storage).second)
      body.folded_memory.push_back(value.tensor());
  }
}

}  // namespace
}  // namespace optimizer

std::string OptimizedBody::describe(const Program& program) const {
  const std::vector<Call>& calls = program.body.calls;
  std::string text;
  const auto add_line = [&](std::string_view verb, std::span<const Step> steps) {
    const std::vector<Operand>& results = calls[steps.back().position].results;
    text += verb;
    if (!results.empty() && results[0].kind == Operand::Kind::Variable)
      text += fmt::format(" %{} =", program.variables[results[0].variable].name);
    for (const Step& step : steps) {
      const std::string_view name = calls[step.position].name();
      text.append(&step == steps.data() ? " " : ", ").append(name.substr(name.rfind(':') + 1));
    }
    text += '\n';
  };
  const std::span<const Step> steps = schedule.blocks[0].steps;
  std::vector<bool> is_made(calls.size());
  for (const Step& step : steps) is_made[step.position] = true;
  for (std::uint32_t position = 0; position < calls.size(); ++position) {
    const Step folded_call{{position}};
    if (!is_made[position]) add_line("fold", {&folded_call, 1});
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].replaced > 0) add_line("fuse", steps.subspan(i + 1, steps[i].replaced));
  }
  return text;
}

std::unique_ptr<const OptimizedBody> optimize(const Program& program, const std::vector<MemoryUse>& uses,
                                              const Schedule& plain, TensorList constants) try {
  const optimizer::Dataflow flow(program, uses);
  optimizer::Draft draft(flow);
  fold_constants(draft, plain, constants);
  share_heads(draft);
  fuse_attention(draft);
  fuse_rms_norms(draft);
  fuse_products(draft);
  skip_no_ops(draft);
  if (std::cmp_equal(std::ranges::count(draft.fates, optimizer::Draft::Fate::Called), flow.size()))
    return nullptr;
  settle_layouts(draft);

  std::vector<std::unique_ptr<const Fusion>> fusions;
  const std::vector<Task> tasks = optimizer::tasks_of(draft, fusions);
  auto body =
      std::make_unique<OptimizedBody>(OptimizedBody{std::move(fusions), {}, {}, {program, uses, tasks}});
  optimizer::keep_folded(draft, constants, *body);
  return body;
} catch (const std::bad_alloc&) {
  return nullptr;
} catch (const Error&) {  // As when a tensor finds no memory.
  return nullptr;
}

}  // namespace opyard::detail::tracer
