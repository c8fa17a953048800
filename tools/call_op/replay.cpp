#include "tools/call_op/replay.h"

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/schema/schema.h>

#include "tools/call_op/tensor_literal.h"

namespace opyard::tools {
namespace {

using detail::fail;

Tensor input_from(const ValueView& value, const NamedTensor& traced) {
  if (value.tag() == Tag::Tensor) return value.tensor();
  try {
    return tensor_from_lists(bare_data(value).value_or(value), traced.tensor.dtype());
  } catch (const ArgumentError& error) {
    fail<ArgumentError>("input '{}': {}", traced.name, error.what());
  }
}

}  // namespace

Outcome replay(const Graph& graph, const Request& request, std::optional<Device> device) {
  const std::vector<NamedTensor> traced = graph.inputs();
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
