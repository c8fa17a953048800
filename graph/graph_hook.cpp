#include <opyard/detail/graph_hook.h>

#include <opyard/layers/tracer.h>
#include <opyard/library.h>

namespace opyard::detail {
namespace {

class HookedGraph final : public LoadedGraph {
 public:
  explicit HookedGraph(Graph graph, std::optional<GraphState> state = {})
      : graph_(std::move(graph)), state_(std::move(state)) {}

  std::vector<std::pair<std::string, Tensor>> inputs() const override {
    std::vector<std::pair<std::string, Tensor>> named;
    for (NamedTensor& input : graph_.inputs())
      named.emplace_back(std::move(input.name), std::move(input.tensor));
    return named;
  }

  std::vector<Tensor> run(TensorList inputs, std::optional<Device> device) const override {
    if (!state_) return graph_.run(inputs, device);
    if (device)
      throw ArgumentError("C API: a state runs on the device that it was made for, so 'device' must be null");
    return state_->run(inputs);
  }

  std::shared_ptr<const LoadedGraph> with_new_state(Device device) const override {
    return std::make_shared<HookedGraph>(graph_, graph_.new_state(device));
  }

 private:
  Graph graph_;
  std::optional<GraphState> state_;
};

std::shared_ptr<const LoadedGraph> load_graph(const std::string& path, bool any_sizes) {
  const Graph graph = Graph::load(path);
  return std::make_shared<HookedGraph>(any_sizes ? graph.with_any_sizes() : graph);
}

// In a block, which runs once the whole library is initialised.
OPYARD_LIBRARY(_, /*library*/) { set_graph_loader(&load_graph); }

}  // namespace
}  // namespace opyard::detail
