// Graphs and their states. opyard/_graphs.py adds the ways to write their inputs.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <opyard/layers/tracer.h>

#include "layers/interrupt.h"
#include "python/bindings/module.h"
#include "python/bindings/values.h"

namespace opyard::python {
namespace {

std::optional<Device> device_if_any(nb::handle device) {
  return device.is_none() ? std::nullopt : std::optional(Device(text_in(nb::str(device))));
}

nb::dict by_their_names(const std::vector<NamedTensor>& tensors) {
  nb::dict all;
  for (const auto& [name, tensor] : tensors) all[decoded(name)] = tensor;
  return all;
}

/// A run on another thread may hold a state's lock, and need the GIL for a kernel.
template <class Action>
auto unlocked(const Action& action) {
  const WithoutGil released;
  return action();
}

void bind_state(nb::module_& module) {
  nb::class_<GraphState>(module, "GraphState",
                         "The tensors of an exported model that change between its runs.")
      .def("run",
           [](const GraphState& self, const std::vector<Tensor>& inputs) {
             const detail::Interruptible interruptible(handle_signals);
             return unlocked([&] { return self.run(inputs); });
           })
      .def(
          "buffers",
          [](const GraphState& self) { return by_their_names(unlocked([&] { return self.buffers(); })); },
          "Those that the model updates, by name. A write to one reaches the next run.")
      .def(
          "parameters",
          [](const GraphState& self) { return by_their_names(unlocked([&] { return self.parameters(); })); },
          "Likewise its parameters, for training. The first call copies them.")
      .def(
          "to_graph", [](const GraphState& self) { return unlocked([&] { return self.to_graph(); }); },
          "The graph with a copy of this state as its start.")
      .def_prop_ro("graph", &GraphState::graph, nb::rv_policy::copy);
}

}  // namespace

void bind_graphs(nb::module_& module) {
  bind_state(module);
  nb::class_<Graph>(module, "Graph", "Recorded or exported calls, with their constants.")
      .def_static(
          "load", [](nb::handle path) { return with_path(path, &Graph::load); }, nb::arg("path"),
          "Reads what `save` or `torch.export.save` wrote.")
      .def_static(
          "operators_in", [](nb::handle path) { return with_path(path, &Graph::operators_in); },
          nb::arg("path"), "The names of the operators that such a file calls. They need not exist.")
      .def(
          "save",
          [](const Graph& self, nb::handle path) {
            with_path(path, [&](const std::string& name) { self.save(name); });
          },
          nb::arg("path"), "Writes JSON, and the constants to a safetensors file beside it.")
      .def(
          "run",
          [](const Graph& self, const std::vector<Tensor>& inputs, nb::handle device) {
            const std::optional<Device> target = device_if_any(device);
            const detail::Interruptible interruptible(handle_signals);
            return unlocked([&] { return self.run(inputs, target); });
          },
          nb::arg("inputs"), nb::arg("device").none())
      .def(
          "new_state",
          [](const Graph& self, nb::handle device) {
            const Device target = device_if_any(device).value_or(Device());
            return unlocked([&] { return self.new_state(target); });
          },
          nb::arg("device") = nb::none(), "A state of the caller's own, which starts as the model was saved.")
      .def(
          "optimizations",
          [](const Graph& graph) { return decoded(unlocked([&] { return graph.optimizations(); })); },
          "The calls that a CPU replay would now fold or fuse, a line for each.")
      .def("with_any_sizes", &Graph::with_any_sizes, "This graph, for inputs of other sizes.")
      .def("with_example_sizes", &Graph::with_example_sizes,
           "This graph, for only the sizes that `inputs` has.")
      .def_prop_ro("inputs", [](const Graph& self) { return by_their_names(self.inputs()); })
      .def_prop_ro("output_names", &Graph::output_names)
      .def("__deepcopy__",
           [](nb::handle self, nb::handle /*memo*/) {
             const auto& graph = nb::cast<const Graph&>(self);
             const auto fresh = unlocked([&]() -> std::optional<Graph> {
               if (graph.new_state(DeviceType::Meta).buffers().empty()) return std::nullopt;
               return graph.new_state().to_graph();
             });
             return fresh ? nb::cast(*fresh) : nb::borrow(self);
           })
      .def("__copy__", [](nb::handle self) { return self; })
      .def("__repr__", [](const Graph& self) { return decoded(self.to_string()); });
  module.def("fixed_inputs", [](const Graph& graph) {
    nb::list all;
    for (const auto& [name, position, value] : graph.fixed_inputs())
      all.append(nb::make_tuple(position, decoded(name), to_python(value)));
    return all;
  });
}

}  // namespace opyard::python
