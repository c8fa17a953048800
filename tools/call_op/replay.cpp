#include "tools/call_op/replay.h"

#include <algorithm>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/schema/schema.h>

#include "tools/call_op/tensor_literal.h"

namespace opyard::tools {
namespace {

using detail::fail;

Tensor input_from(const ValueView& value, const NamedTensor& traced) {
  try {
    return tensor_from_lists(bare_data(value).value_or(value), traced.tensor.dtype());
  } catch (const ArgumentError& error) {
    fail<ArgumentError>("input '{}': {}", traced.name, error.what());
  }
}

/// An argument that the export fixed may be named too, if it has that value.
Request request_for(const Graph& graph, std::span<const std::string> words, bool shapes_only) {
  const std::vector<FixedInput> fixed = graph.fixed_inputs();
  std::vector<std::string> names;
  for (const NamedTensor& input : graph.inputs()) names.push_back(input.name);
  for (const FixedInput& input : fixed) names.push_back(input.name);
  Request request = request_from_words(words, names, shapes_only);
  std::erase_if(request.kwargs, [&](const auto& keyword) {
    const auto found = std::ranges::find(fixed, keyword.first, &FixedInput::name);
    if (found != fixed.end() && found->value != keyword.second) {
      fail<ArgumentError>("input '{}' is {}, but the graph was exported for {}", found->name,
                          keyword.second.to_string(), found->value.to_string());
    }
    return found != fixed.end();
  });
  return request;
}

}  // namespace

Outcome replay(const Graph& graph, std::span<const std::string> words, std::optional<Device> device) {
  const std::vector<NamedTensor> traced = graph.inputs();
  const Request request = request_for(graph, words, is_meta(device));
  Schema schema;
  std::string names;
  for (const NamedTensor& input : traced) {
    schema.arguments.push_back({.name = input.name});
    names.append(names.empty() ? "" : ", ").append(input.name);
  }
  const std::vector<ValueView> args(request.args.begin(), request.args.end());
  const detail::Binding binding = detail::bind(schema, args, keywords_of(request), nullptr);
  if (!binding.fault.empty()) fail<ArgumentError>("{}({}): {}", request.op, names, binding.fault);

  std::vector<Tensor> inputs;
  for (std::size_t i = 0; i < traced.size(); ++i) {
    const Tensor input = input_from(binding.values[i], traced[i]);
    inputs.push_back(device ? moved_to(input, *device).to<Tensor>() : input);
  }
  const std::vector<Tensor> outputs = graph.run(inputs, device);
  return {.name = request.op, .results = {outputs.begin(), outputs.end()}};
}

}  // namespace opyard::tools
