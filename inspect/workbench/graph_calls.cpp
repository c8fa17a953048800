// The calls that a model makes, as examples.

#include <algorithm>
#include <limits>
#include <set>

#include <opyard/layers/tracer.h>
#include <opyard/library.h>

#include "inspect/samples/sampler.h"
#include "inspect/workbench/source.h"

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

std::vector<ExampleCall> calls_in_graph(const std::string& path, const std::vector<Operator>& ops) {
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
    return false;
  };

  // A predicate at the top of each stack sees every call, and takes none.
  Library listeners("_");
  for (const Operator op : ops) {
    listeners.impl(op.name(), key("CPU"), [](BoxedCall& call) { call.call_next(); },
                   {.priority = std::numeric_limits<int>::max(), .when = record});
  }
  samples::Draw draw(0, false);
  Tensors inputs;
  for (const NamedTensor& input : graph.inputs()) inputs.push_back(made_up(input.tensor, draw));
  graph.run(inputs);
  return calls;
}

}  // namespace opyard::workbench
