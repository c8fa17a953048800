// The calls that a model makes, as examples.

#include <algorithm>
#include <limits>
#include <list>
#include <set>

#include <opyard/layers/tracer.h>
#include <opyard/library.h>

#include "inspect/samples/sampler.h"
#include "inspect/workbench/subject.h"

namespace opyard::workbench {
namespace {

constexpr std::size_t max_calls_of_one_operator = 12;

/// Ones are in range as tokens, and hide nothing as a mask.
Tensor made_up(const Tensor& like, samples::Draw& draw) {
  Numbers numbers(like.numel() * (is_complex(like.dtype()) ? 2 : 1), 1);
  if (is_inexact(like.dtype())) std::ranges::generate(numbers, [&] { return 2 * draw.fraction() - 1; });
  return tensor_with(numbers, like.sizes(), like.dtype());
}

/// With its strides, but not the rest of its storage, which the model goes on to change.
Tensor kept(const Tensor& tensor) { return copy_to(tensor, Device()); }

}  // namespace

std::vector<ExampleCall> calls_in_graph(const std::string& path, const Lineup& lineup) {
  const Graph graph = Graph::load(path);
  std::vector<ExampleCall> calls;
  std::set<std::string> seen;
  const auto record = [&](Operator op, std::span<const ValueView> given) {
    const Args args(given.begin(), given.end());
    std::string signature(op.name());
    for (const Value& argument : args) signature += samples::describe(argument);
    const std::size_t count = std::ranges::count(calls, op.name(), &ExampleCall::op);
    if (count < max_calls_of_one_operator && seen.insert(signature).second) {
      Tensors tensors = tensors_in(args);
      std::ranges::transform(tensors, tensors.begin(), kept);
      calls.push_back({std::string(op.name()), with_tensors(args, tensors)});
    }
  };

  // A kernel at the top of each stack sees every call, and passes it to the one that ran before the plugins.
  const auto listen = [&](BoxedCall& call) {
    record(call.op(), call.args());
    const auto usual = std::ranges::find(lineup.usual, call.op(), &Placed::op);
    if (usual == lineup.usual.end()) {
      call.call_next();
    } else {
      const UseKernel scope(usual->op, usual->kernel);
      call.redispatch(call.keys(), call.args());
    }
  };
  Library listeners("_");
  std::set<std::string_view> names;
  for (const Subject& subject : lineup.subjects) names.insert(subject.op.name());
  for (const std::string_view name : names)
    listeners.impl(name, key("CPU"), listen, {.priority = std::numeric_limits<int>::max()});
  std::list<UseKernel> others;
  for (const Placed& usual : lineup.usual) {
    if (!names.contains(usual.op.name())) others.emplace_back(usual.op, usual.kernel);
  }

  samples::Draw draw(0, false);
  Tensors inputs;
  for (const NamedTensor& input : graph.inputs()) inputs.push_back(made_up(input.tensor, draw));
  graph.run(inputs);
  return calls;
}

}  // namespace opyard::workbench
