#pragma once

// How the C API, in libopyard, reaches Graph, in libopyard_layers.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <opyard/base/export.h>
#include <opyard/tensor/tensor.h>

namespace opyard::detail {

/// The functions of these names in Graph.
class OPYARD_API LoadedGraph {
 public:
  virtual ~LoadedGraph();

  virtual std::vector<std::pair<std::string, Tensor>> inputs() const = 0;
  virtual std::vector<Tensor> run(TensorList inputs, std::optional<Device> device) const = 0;
  /// The same graph, whose `run` is that of a new GraphState.
  virtual std::shared_ptr<const LoadedGraph> with_new_state(Device device) const = 0;
};

using GraphLoader = std::shared_ptr<const LoadedGraph> (*)(const std::string& path, bool any_sizes);

/// The loader's library must stay mapped for good.
OPYARD_API void set_graph_loader(GraphLoader loader) noexcept;

}  // namespace opyard::detail
