// Checking and timing kernels. python/opyard/_check_op.py is the interface.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <opyard/check_op.h>

#include "python/bindings/arguments.h"
#include "python/bindings/module.h"

namespace opyard::python {
namespace {

void add_example(CheckOptions& options, const std::string& op, const nb::tuple& args,
                 const nb::dict& kwargs) {
  const Arguments arguments(op, args, kwargs);
  const detail::BoundCall bound = arguments.bind(op);
  options.examples.push_back({std::string(bound.op.name()), {bound.args.begin(), bound.args.end()}});
}

CheckReport run_check(CheckOptions options, nb::handle progress) {
  options.poll = [] { handle_signals(); };
  if (!progress.is_none())
    options.progress = [progress](std::string_view line) { in_python([&] { progress(decoded(line)); }); };
  const WithoutGil unlocked;
  return check_op(options);
}

}  // namespace

void bind_check_op(nb::module_& module) {
  nb::class_<CheckOptions>(module, "CheckOptions")
      .def(nb::init<>())
      .def_rw("plugins", &CheckOptions::plugins)
      .def_rw("ops", &CheckOptions::ops)
      .def_rw("kernel", &CheckOptions::kernel)
      .def_rw("against", &CheckOptions::against)
      .def_rw("inputs", &CheckOptions::inputs)
      .def_rw("graph", &CheckOptions::graph)
      .def_rw("families", &CheckOptions::families)
      .def_rw("seed", &CheckOptions::seed)
      .def_rw("effort", &CheckOptions::effort)
      .def_rw("tolerance", &CheckOptions::tolerance)
      .def_rw("gradients", &CheckOptions::gradients)
      .def_rw("time", &CheckOptions::time)
      .def_rw("timeout", &CheckOptions::timeout)
      .def_rw("isolate", &CheckOptions::isolate)
      .def("add_loaded", [](CheckOptions& self, const Plugin& plugin) { self.loaded.push_back(plugin); })
      .def("add_dtype", [](CheckOptions& self,
                           const std::string& name) { self.dtypes.push_back(parse_scalar_type(name)); })
      .def("set_device", [](CheckOptions& self, const std::string& name) { self.device = Device(name); })
      .def("add_example", add_example)
      .def("run", run_check, nb::arg("progress").none());
  nb::class_<CheckReport>(module, "CheckResults")
      .def("render",
           [](const CheckReport& self, int format) {
             return decoded(render(self, {.format = static_cast<ViewFormat>(format)}));
           })
      .def("save", [](const CheckReport& self, nb::handle path) {
        with_path(path, [&](const std::string& name) { self.save(name); });
      });
}

}  // namespace opyard::python
