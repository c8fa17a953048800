// The module's entry, with the parts that only forward: threads, draws, and the views of the registry.

#include "python/bindings/module.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <functional>

#include <opyard/kernel/parallel.h>
#include <opyard/ops/random.h>
#include <opyard/plugin/plugin.h>
#include <opyard/views.h>

#include "inspect/selection.h"
#include "python/bindings/arguments.h"

namespace opyard::python {
namespace {

using Names = std::vector<std::string>;

void bind_threads(nb::module_& module) {
  module.def("set_num_threads", &set_num_threads, nb::arg("count"));
  module.def("get_num_threads", &get_num_threads, "How many threads a kernel on the CPU may use.");
}

/// With these the PyTorch bridge tells whether a call drew random numbers.
void bind_draws(nb::module_& module) {
  module.def("default_generator", &default_generator);
  module.def("position_of", [](const Generator& generator) { return generator.advance(0); });
}

/// An answer, which has yet to be given a format.
struct Answer {
  std::function<std::string(ViewOptions)> render;
};

template <class T>
Answer answer(T value) {
  return {[value = std::move(value)](ViewOptions options) { return render(value, options); }};
}

Answer selection(Snapshot snapshot, const Names& patterns, const Names& tags, bool as_table) {
  inspect::keep_matching_operators(snapshot, patterns);
  inspect::keep_tagged_operators(snapshot, tags);
  return {[snapshot = std::move(snapshot), as_table,
           is_whole = patterns.empty() && tags.empty()](ViewOptions options) {
    if (as_table) return render_table(snapshot, options);
    if (is_whole || options.format != ViewFormat::Text) return render_list(snapshot, options);
    // The fallbacks would bury the operators that were asked for.
    return render_list({snapshot.source, snapshot.key_space, {}, snapshot.operators}, options);
  }};
}

void bind_views(nb::module_& module) {
  nb::class_<Answer>(module, "Answer").def("render", [](const Answer& self, int format) {
    return decoded(self.render({.format = static_cast<ViewFormat>(format)}));
  });
  nb::class_<Snapshot>(module, "Snapshot", "The registry at one moment.")
      .def_ro("source", &Snapshot::source)
      .def_prop_ro("operators", [](const Snapshot& self) {
        Names names;
        for (const Snapshot::Operator& op : self.operators) {
          if (op.schema) names.push_back(op.name);
        }
        return names;
      });
  module.def("take_snapshot", &take_snapshot, Unlocked(), "The live registry, as it is now.");
  module.def(
      "load_snapshot", [](nb::handle path) { return with_path(path, load_snapshot); }, nb::arg("path"),
      "Reads what `dump_registry list --format json` wrote.");
  module.def("what_if", &what_if);
  module.def("select", selection, Unlocked());
  module.def("check", [](const Snapshot& snapshot) { return answer(check_snapshot(snapshot)); }, Unlocked());
  module.def(
      "diff",
      [](const Snapshot& before, const Snapshot& after) { return answer(diff_snapshots(before, after)); },
      Unlocked());
  module.def("coverage", [](const Snapshot& snapshot, const std::string& key) {
    return answer(coverage(snapshot, key));
  });
  module.def("coverage_of", [](const Snapshot& snapshot, const std::string& key, const Names& ops) {
    return answer(coverage(snapshot, key, ops));
  });
  module.def("explain", [](const Snapshot& snapshot, std::string_view op, const Names& keys) {
    return answer(explain(snapshot, op, keys));
  });
  module.def("explain_call", [](std::string_view op, const nb::tuple& args, const nb::dict& kwargs) {
    const Arguments given(op, args, kwargs);
    const detail::BoundCall bound = given.bind(op);
    return answer(explain_call(bound.op, bound.args));
  });
}

}  // namespace
}  // namespace opyard::python

NB_MODULE(_core, module) {         // NOLINT: nanobind's macro.
  using namespace opyard::python;  // NOLINT(google-build-using-namespace)
  module.attr("version") = OPYARD_VERSION;
  attach_to_interpreter();
  bind_values(module);
  bind_tensors(module);
  bind_arrays(module);
  bind_operators(module);
  bind_library(module);
  bind_layers(module);
  bind_graphs(module);
  bind_tracer(module);
  bind_stored(module);
  bind_torch(module);
  bind_plugins(module);
  bind_choices(module);
  bind_check_op(module);
  bind_threads(module);
  bind_draws(module);
  bind_views(module);
  bind_methods_as_python_does(module.attr("Plugin").attr("unload"));
}
