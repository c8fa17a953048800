#include <algorithm>

#include <opyard/detail/fail.h>
#include <opyard/detail/suggest.h>
#include <opyard/layers/tracer.h>
#include <opyard/tensor/memory.h>

#include "graph/load.h"
#include "graph/replayer.h"

namespace opyard {

namespace tracer = detail::tracer;

Graph::Graph(tracer::Program program) : replayer_(std::make_shared<tracer::Replayer>(std::move(program))) {}

Graph Graph::load(const std::string& path) { return Graph(tracer::load(path)); }

std::vector<std::string> Graph::operators_in(const std::string& path) {
  const std::set<std::string> names = tracer::operators_in(path);
  return {names.begin(), names.end()};
}

void Graph::save(const std::string& path) const { tracer::save(replayer_->program(), path); }

std::string Graph::to_bytes() const { return tracer::to_bytes(replayer_->program()); }

Graph Graph::from_bytes(std::string_view bytes) { return Graph(tracer::from_bytes(bytes)); }

std::vector<Tensor> Graph::run(TensorList inputs, std::optional<Device> device) const {
  return replayer_->run(inputs, device);
}

GraphState Graph::new_state(Device device) const {
  return {*this, std::make_shared<tracer::State>(replayer_->start_of_state(device))};
}

Graph Graph::with_any_sizes() const {
  tracer::Program program = replayer_->program();
  program.any_sizes = true;
  return Graph(std::move(program));
}

Graph Graph::with_example_sizes() const {
  tracer::Program program = replayer_->program();
  program.any_sizes = false;
  return Graph(std::move(program));
}

std::vector<NamedTensor> Graph::inputs() const {
  std::vector<NamedTensor> inputs;
  for (const tracer::VariableId id : replayer_->program().body.inputs) {
    const tracer::Variable& input = replayer_->program().variables[id];
    inputs.emplace_back(input.name, make_tensor(input.geometry.sizes, input.dtype, DeviceType::Meta));
  }
  return inputs;
}

std::vector<Tensor> Graph::by_name(const std::vector<NamedTensor>& given) const {
  const tracer::Program& program = replayer_->program();
  std::vector<std::string_view> names(program.body.inputs.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = program.input(i).name;
  std::vector<Tensor> ordered(names.size());
  for (const auto& [name, tensor] : given) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      detail::fail<ArgumentError>("the graph has no input '{}'.{}", name, detail::did_you_mean(name, names));
    Tensor& place = ordered[static_cast<std::size_t>(found - names.begin())];
    if (place.defined()) detail::fail<ArgumentError>("input '{}' of the graph is given twice", name);
    place = tensor;
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!ordered[i].defined()) detail::fail<ArgumentError>("input '{}' of the graph is missing", names[i]);
  }
  return ordered;
}

std::vector<FixedInput> Graph::fixed_inputs() const {
  const auto& exported = replayer_->program().exported;
  return exported ? exported->fixed_inputs : std::vector<FixedInput>();
}

std::vector<std::string> Graph::output_names() const {
  const tracer::Program& program = replayer_->program();
  if (program.exported) return program.exported->output_names;
  std::vector<std::string> names(program.body.outputs.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("output[{}]", i);
  return names;
}

std::string Graph::to_string() const { return tracer::print(replayer_->program()); }

std::string Graph::optimizations() const {
  const tracer::OptimizedBody* const body = replayer_->optimized_on_cpu();
  return body != nullptr ? body->describe(replayer_->program()) : "";
}

}  // namespace opyard
