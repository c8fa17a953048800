#include "tools/call_op/gradients.h"

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/layers/autograd.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

#include "tools/call_op/picked_kernel.h"

namespace opyard::tools {
namespace {

using detail::fail;

/// The floating-point tensors among the results, or if there are none among the written arguments.
std::vector<Tensor> outputs_of(Operator op, const std::vector<Value>& args,
                               const std::vector<Value>& results) {
  std::vector<Tensor> outputs;
  const auto add = [&](const Tensor& tensor) {
    if (is_floating_point(tensor.dtype()) || is_complex(tensor.dtype())) outputs.push_back(tensor);
  };
  for (const Value& result : results) for_each_tensor(result, add);
  for (std::size_t i = 0; i < op.schema().arguments.size() && results.empty(); ++i) {
    if (op.schema().arguments[i].type.writes()) for_each_tensor(args[i], add);
  }
  return outputs;
}

Tensor weight_for(const Tensor& output, const std::string& word, TensorWords& tensors) {
  const auto given = moved_to(tensor_from_word(word, output.dtype(), tensors), output.device()).to<Tensor>();
  if (is_complex(given.dtype()) && !is_complex(output.dtype()))
    fail<ArgumentError>("the gradient of a {} result cannot be complex", to_string(output.dtype()));
  return given.dtype() == output.dtype() ? given : call("aten::to", {given, output.dtype()}).to<Tensor>();
}

struct TrackedArguments {
  std::vector<Value> args;
  std::vector<Tensor> leaves;       ///< The tensors in the named arguments.
  std::vector<std::string> labels;  ///< Of their gradients.
};

TrackedArguments with_tracking(const detail::BoundCall& bound, const std::vector<std::string>& names) {
  const std::vector<Argument>& declared = bound.op.schema().arguments;
  std::vector<Value> args(bound.args.begin(), bound.args.end());
  std::vector<Tensor> leaves;
  std::vector<std::string> labels;
  for (const std::string& name : names) {
    if (&*std::ranges::find(names, name) != &name) continue;  // It was named before.
    const auto argument = std::ranges::find(declared, name, &Argument::name);
    const std::size_t known = leaves.size();
    const auto track = [&](const ValueView& leaf) -> Value {
      if (leaf.tag() != Tag::Tensor) return leaf;
      const Tensor& tracked = leaves.emplace_back(make_alias(leaf.tensor())).requires_grad_();
      labels.push_back(argument->type.kind == TypeKind::List
                           ? fmt::format("{}.{}.grad", name, leaves.size() - known - 1)
                           : name + ".grad");
      return argument->type.writes() ? call("aten::clone", {tracked}) : Value(tracked);
    };
    if (argument != declared.end())
      args[argument - declared.begin()] = map_leaves(args[argument - declared.begin()], track);
    if (leaves.size() == known)
      fail<ArgumentError>("--grad {}: this call of {} has no tensor of that name", name, bound.op.name());
  }
  return {std::move(args), std::move(leaves), std::move(labels)};
}

}  // namespace

Outcome invoke_for_gradients(const Request& request, std::optional<Device> device) {
  const std::vector<std::string>& weights = request.gradient_weights;
  const detail::BoundCall bound = bind_request(request, device);
  const auto [args, leaves, labels] = with_tracking(bound, request.gradients);
  const detail::BoundCall tracked_call{bound.op, {args.begin(), args.end()}};
  std::optional<PickedKernel> chosen;
  if (request.kernel) chosen.emplace(bound.op, tracked_call.args, *request.kernel);
  const std::vector<Tensor> outputs =
      outputs_of(bound.op, args, chosen ? chosen->run(tracked_call) : tracked_call.run());
  if (!weights.empty() && weights.size() != outputs.size())
    fail<ArgumentError>("{} gave {} floating-point results, so give --grad-output as often, not {} times",
                        bound.op.name(), outputs.size(), weights.size());
  TensorWords tensors = request.tensors;
  std::vector<Tensor> ends;
  std::vector<Tensor> seeds;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad()) continue;
    ends.push_back(outputs[i]);
    seeds.push_back(weights.empty() ? call("aten::ones_like", {outputs[i]}).to<Tensor>()
                                    : weight_for(outputs[i], weights[i], tensors));
  }
  if (ends.empty()) fail<GradientError>("no result of {} requires a gradient", bound.op.name());

  Outcome outcome{.name = std::string(bound.op.name())};
  const std::vector<Tensor> gradients = grad(ends, leaves, seeds, {.allow_unused = true});
  for (std::size_t i = 0; i < leaves.size(); ++i) outcome.written.emplace_back(labels[i], gradients[i]);
  return outcome;
}

}  // namespace opyard::tools
