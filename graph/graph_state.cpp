#include <mutex>

#include <opyard/layers/tracer.h>
#include <opyard/tensor/memory.h>

#include "graph/replayer.h"

namespace opyard {

namespace tracer = detail::tracer;

std::vector<Tensor> GraphState::run(TensorList inputs) const {
  return graph_.replayer_->run(inputs, *state_);
}

std::vector<NamedTensor> GraphState::buffers() const {
  const tracer::Program& program = graph_.replayer_->program();
  const std::lock_guard lock(state_->mutex);
  std::vector<NamedTensor> named;
  for (std::size_t i = 0; i < program.constants.size(); ++i) {
    const tracer::Constant& constant = program.constants[i];
    if (program.buffers[constant.buffer].is_state)
      named.emplace_back(program.variables[constant.variable].name, state_->placement.constants[i]);
  }
  return named;
}

std::vector<NamedTensor> GraphState::parameters() const {
  const tracer::Program& program = graph_.replayer_->program();
  std::vector<bool> wanted(program.buffers.size());
  for (const tracer::Constant& constant : program.constants) {
    if (constant.is_parameter) wanted[constant.buffer] = true;
  }
  const std::lock_guard lock(state_->mutex);
  graph_.replayer_->take_copies(state_->placement, wanted);
  std::vector<NamedTensor> named;
  for (std::size_t i = 0; i < program.constants.size(); ++i) {
    const tracer::Constant& constant = program.constants[i];
    if (!constant.is_parameter) continue;
    const Tensor& parameter = state_->placement.constants[i];
    // Only once, since the caller may freeze some.
    if (constant.requires_grad && !state_->has_given_parameters) parameter.requires_grad_();
    named.emplace_back(program.variables[constant.variable].name, parameter);
  }
  state_->has_given_parameters = true;
  return named;
}

Graph GraphState::to_graph() const {
  tracer::Program program = graph_.replayer_->program();
  const std::lock_guard lock(state_->mutex);
  for (std::size_t i = 0; i < program.buffers.size(); ++i) {
    Tensor& data = program.buffers[i].data;
    if (state_->placement.is_own[i]) data = copy_to(state_->placement.buffers[i], data.device());
  }
  return Graph(std::move(program));
}

}  // namespace opyard
