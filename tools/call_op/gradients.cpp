#include "tools/call_op/gradients.h"

#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/layers/autograd.h>
#include <opyard/registry/choice.h>
#include <opyard/tensor/memory.h>
#include <opyard/value/leaves.h>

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

Tensor weight_for(const Tensor& output, const std::string& word) {
  // As the argument of an operator that takes one tensor, so that every way of writing one works.
  const Request request = request_from_words(std::vector<std::string>{"aten::alias", word});
  const Tensor given = bind_request(request, output.device()).args[0].to<Tensor>();
  return given.dtype() == output.dtype() ? given : call("aten::to", {given, output.dtype()}).to<Tensor>();
}

}  // namespace

Outcome invoke_for_gradients(const Request& request, std::optional<Device> device,
                             std::span<const std::string> names, std::span<const std::string> weights) {
  const detail::BoundCall bound = bind_request(request, device);
  const std::vector<Argument>& declared = bound.op.schema().arguments;
  std::vector<Value> args(bound.args.begin(), bound.args.end());
  std::vector<Tensor> leaves;
  std::vector<std::string> labels;
  for (const std::string& name : names) {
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

  std::optional<UseKernel> chosen;
  if (request.kernel) chosen.emplace(bound.op, *request.kernel);
  const std::vector<Tensor> outputs =
      outputs_of(bound.op, args, detail::BoundCall{bound.op, {args.begin(), args.end()}}.run());
  if (!weights.empty() && weights.size() != outputs.size())
    fail<ArgumentError>("{} gave {} floating-point results, so give --grad-output as often, not {} times",
                        bound.op.name(), outputs.size(), weights.size());
  std::vector<Tensor> ends;
  std::vector<Tensor> seeds;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad()) continue;
    ends.push_back(outputs[i]);
    seeds.push_back(weights.empty() ? call("aten::ones_like", {outputs[i]}).to<Tensor>()
                                    : weight_for(outputs[i], weights[i]));
  }
  if (ends.empty()) fail<GradientError>("no result of {} requires a gradient", bound.op.name());

  Outcome outcome{.name = std::string(bound.op.name())};
  const std::vector<Tensor> gradients = grad(ends, leaves, seeds, {.allow_unused = true});
  for (std::size_t i = 0; i < leaves.size(); ++i) outcome.written.emplace_back(labels[i], gradients[i]);
  return outcome;
}

}  // namespace opyard::tools
