#include <opyard/layers/tracer.h>
#include <opyard/tensor/memory.h>

#include "graph/replayer.h"

namespace opyard {

namespace tracer = detail::tracer;

Graph Graph::load(const std::string& path) {
  return Graph(std::make_shared<tracer::Replayer>(tracer::load(path)));
}

void Graph::save(const std::string& path) const { tracer::save(replayer_->program(), path); }

std::string Graph::to_bytes() const { return tracer::to_bytes(replayer_->program()); }

Graph Graph::from_bytes(std::string_view bytes) {
  return Graph(std::make_shared<tracer::Replayer>(tracer::from_bytes(bytes)));
}

std::vector<Tensor> Graph::run(TensorList inputs, std::optional<Device> device) const {
  return replayer_->run(inputs, device);
}

Graph Graph::with_any_sizes() const {
  tracer::Program program = replayer_->program();
  program.any_sizes = true;
  return Graph(std::make_shared<tracer::Replayer>(std::move(program)));
}

std::vector<NamedTensor> Graph::inputs() const {
  std::vector<NamedTensor> inputs;
  for (const tracer::VariableId id : replayer_->program().inputs) {
    const tracer::Variable& input = replayer_->program().variables[id];
    inputs.emplace_back(input.name, make_tensor(input.geometry.sizes, input.dtype, DeviceType::Meta));
  }
  return inputs;
}

std::string Graph::to_string() const { return tracer::print(replayer_->program()); }

}  // namespace opyard
