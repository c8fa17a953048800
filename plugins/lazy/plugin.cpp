// Lazy, a backend that records calls, and compiles and runs them when a value is read.
//
//   call_op --plugin lazy --device lazy add '[1.0, 2.0]' '[3.0, 4.0]'

#include <cstring>

#include <opyard/library.h>

#include "lazy/composites.h"
#include "lazy/graph.h"

namespace opyard::lazy {
namespace {

/// The core comes here for every storage and for every read of bytes, dispatched or not.
class Lazy final : public Backend {
 public:
  explicit Lazy(std::shared_ptr<Graph> graph) : graph_(std::move(graph)) {}

  void* allocate(std::size_t bytes, Device device) override {
    if (device.index() > 0) throw ArgumentError("there is no " + device.to_string() + ", only lazy:0");
    return graph_->allocate(bytes);
  }

  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
    graph_->deallocate(data);
  }

  void copy(void* to, Device to_device, const void* from, Device from_device, std::size_t bytes) override {
    if (!from_device.is_cpu()) from = graph_->settled(graph_->operand_at(from, bytes, Role::Read));
    if (!to_device.is_cpu()) to = graph_->settled(graph_->operand_at(to, bytes, Role::Written));
    std::memmove(to, from, bytes);
  }

 private:
  std::shared_ptr<Graph> graph_;
};

/// Tensors that outlive an unload keep the graph, and work again if the same library is loaded again.
std::shared_ptr<Graph> shared_graph() {
  static std::weak_ptr<Graph> known;
  std::shared_ptr<Graph> graph = known.lock();
  if (!graph) known = graph = Graph::make();
  return graph;
}

bool copies_onto_another_device(std::span<const ValueView> args) { return crosses_devices(args.first(1)); }

}  // namespace

OPYARD_LIBRARY(lazy, m) {
  const std::shared_ptr<Graph> graph = shared_graph();

  // Without the composite kernels, the fallback sees `cat` and `add_` whole, and not their parts.
  m.backend("Lazy", make_ref<Lazy>(graph), {.explicit_composites = false});
  const auto fallback = [graph](BoxedCall& call) { record(*graph, call); };
  // The kernel owns the watch, so the routes go when the plugin is unloaded.
  const auto routes = std::make_shared<WatchRegistry>(make_ref<CompositeRoutes>(fallback));
  m.fallback(key("Lazy"), [fallback, routes](BoxedCall& call) { fallback(call); });

  m.def("mark_step() -> ()", [graph] { graph->mark_step(); });
  m.def("counters() -> Dict(str, int)", [graph] { return graph->counters(); });
  m.def("last_plan() -> str", [graph] { return graph->last_plan(); });
}

OPYARD_LIBRARY_IMPL(aten, Lazy, m) {
  const auto across = [graph = shared_graph()](BoxedCall& call) { transfer(*graph, call); };
  m.impl("copy_", across, {.when = crosses_devices});
  m.impl("_to_copy", across, {.when = crosses_devices});
  m.impl("copy", across, {.when = copies_onto_another_device});
}

}  // namespace opyard::lazy
