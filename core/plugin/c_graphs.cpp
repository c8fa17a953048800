#include "core/plugin/c_graphs.h"

#include <atomic>

#include <absl/container/inlined_vector.h>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/graph_hook.h>

#include "core/plugin/c_handles.h"
#include "core/plugin/c_status.h"
#include "core/plugin/c_values.h"
#include "core/plugin/sibling_libraries.h"
#include "core/registry/modules.h"

namespace opyard::detail {
namespace {

constinit std::atomic<GraphLoader> graph_loader{nullptr};

using Graphs = c_api::HandleTable<opyard_graph, const LoadedGraph>;

[[noreturn]] void throw_not_open() {
  throw ArgumentError("C API: 'graph' is not from load_graph, or has been closed");
}

std::shared_ptr<const LoadedGraph> graph_of(opyard_graph* handle) {
  std::shared_ptr<const LoadedGraph> graph = Graphs::instance().find(c_api::required(handle, "graph"));
  if (!graph) throw_not_open();
  return graph;
}

}  // namespace

LoadedGraph::~LoadedGraph() = default;

void set_graph_loader(GraphLoader loader) noexcept { graph_loader = loader; }

namespace c_api {

void load_graph(const char* path, std::uint32_t flags, opyard_graph** graph) {
  required(path, "path");
  required(graph, "graph");
  const bool any_sizes = has_flag(flags, OPYARD_ANY_SIZES);
  run_linked_blocks();  // One of them sets the loader, if the program has the layers already.
  if (graph_loader == nullptr) load_sibling_library("libopyard_layers");
  const GraphLoader load = graph_loader;
  if (load == nullptr)
    fail<Error>("cannot load {}: graphs need libopyard_layers, which is not installed beside libopyard",
                path);
  *graph = Graphs::instance().add(load(path, any_sizes));
}

void graph_inputs(opyard_graph* graph, opyard_value* inputs) {
  required(inputs, "inputs");
  const auto named = graph_of(graph)->inputs();
  std::vector<ValueView> items;
  for (const auto& [name, tensor] : named) {
    items.emplace_back(name);
    items.emplace_back(tensor);
  }
  *inputs = release_value(Value::of(Tag::Dict, items));
}

void run_graph(opyard_graph* graph, const opyard_value* inputs, std::size_t input_count,
               const opyard_device* device, opyard_value* outputs) {
  required(outputs, "outputs");
  absl::InlinedVector<Tensor, 8> tensors;
  for (std::size_t i = 0; i < input_count; ++i) {
    const opyard_value& input = required(inputs, "inputs")[i];
    const bool fits = input.tag == OPYARD_TENSOR && input.as.pointer != nullptr;  // Then it needs no name.
    tensors.push_back(tensor_in(input, fits ? "" : fmt::format("inputs[{}]", i).c_str()));
  }
  const auto place = device != nullptr ? std::optional(checked_device(*device)) : std::nullopt;

  std::vector<Tensor> results = graph_of(graph)->run(TensorList(tensors.data(), tensors.size()), place);
  absl::InlinedVector<Value, 4> values;
  for (Tensor& result : results) values.emplace_back(std::move(result));
  *outputs = release_value(as_one_value(values, /*as_tuple=*/true));
}

void close_graph(opyard_graph* graph) {
  if (graph != nullptr && !Graphs::instance().remove(graph)) throw_not_open();
}

void new_graph_state(opyard_graph* graph, const opyard_device* device, opyard_graph** state) {
  required(state, "state");
  *state = Graphs::instance().add(
      graph_of(graph)->with_new_state(device != nullptr ? checked_device(*device) : Device()));
}

}  // namespace c_api
}  // namespace opyard::detail
