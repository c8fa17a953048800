#include <opyard/detail/graph_hook.h>

#include <opyard/layers/tracer.h>
#include <opyard/library.h>

namespace opyard::detail {
namespace {

class HookedGraph final : public LoadedGraph {
 public:
  explicit HookedGraph(Graph graph) : graph_(std::move(graph)) {}

  std::vector<std::pair<std::string, Tensor>> inputs() const override {
    std::vector<std::pair<std::string, Tensor>> named;
    for (NamedTensor& input : graph_.inputs())
      named.emplace_back(std::move(input.name), std::move(input.tensor));
    return named;
  }

  std::vector<Tensor> run(TensorList inputs, std::optional<Device> device) const override {
    return graph_.run(inputs, device);
  }

 private:
  Graph graph_;
};

std::shared_ptr<const LoadedGraph> load_graph(const std::string& path, bool any_sizes) {
  const Graph graph = Graph::load(path);
  return std::make_shared<HookedGraph>(any_sizes ? graph.with_any_sizes() : graph);
}

// In a block, which runs once the whole library is initialised.
OPYARD_LIBRARY(_, /*library*/) { set_graph_loader(&load_graph); }

}  // namespace
}  // namespace opyard::detail
