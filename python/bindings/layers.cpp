// Scopes of keys, and the built-in layers: autograd, the profiler and the contract checker.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <opyard/detail/fail.h>
#include <opyard/layers/autograd.h>
#include <opyard/layers/contracts.h>
#include <opyard/layers/derivative.h>
#include <opyard/layers/profiler.h>

#include "layers/interrupt.h"
#include "python/bindings/arrays.h"
#include "python/bindings/library.h"
#include "python/bindings/module.h"
#include "python/bindings/scope.h"

namespace opyard::python {
namespace {

using Names = std::vector<std::string>;
using Tensors = std::vector<Tensor>;

KeySet key_set(const Names& names) {
  KeySet keys;
  for (const std::string& name : names) keys = keys | key(name);
  return keys;
}

Tensor tensor_or_none(nb::handle object, const char* role) {
  if (object.is_none()) return {};
  if (const Tensor* tensor = tensor_in(object)) return *tensor;
  if (const std::optional<ImportedArray> array = array_in(object)) return array->tensor;
  detail::fail<ArgumentError>("{} is a tensor or None, not a {}", role, type_name_of(object));
}

Tensors tensors_or_none(nb::handle objects, const char* role) {
  Tensors tensors;
  for (const nb::handle object : nb::tuple(objects)) tensors.push_back(tensor_or_none(object, role));
  return tensors;
}

/// What a Python formula receives. It may outlive the formula's run, or reach another thread.
struct Recorded {
  const RecordedCall& call() const {
    if (live == nullptr || thread != PyThread_get_thread_ident())
      throw GradientError("only the formula that received a recorded call can use it, while it runs");
    return *live;
  }

  const RecordedCall* live;
  unsigned long thread = PyThread_get_thread_ident();
};

Gradients run_formula(nb::handle function, const RecordedCall& call) {
  const nb::object object = nb::cast(Recorded{&call});
  const Expiry<Recorded> expiry(object);
  const nb::object result = call_python(function, nb::make_tuple(object));
  if (PyTuple_Check(result.ptr()) || PyList_Check(result.ptr())) return tensors_or_none(result, "a gradient");
  return tensor_or_none(result, "a formula's gradient");
}

std::uint64_t add_derivative(PythonLibrary& self, std::string_view name, const Names& of, const Names& reads,
                             const nb::list& functions, const std::string& file, int line) {
  std::vector<SharedObject> shared;
  std::vector<Formula> formulas;
  for (const nb::handle function : functions) {
    const std::size_t i = formulas.size();
    formulas.push_back({of.at(i), reads.at(i)});
    if (function.is_none()) continue;
    formulas.back().compute = [body = shared.emplace_back(share(function))](const RecordedCall& call) {
      return in_python([&] { return run_formula(body.get(), call); });
    };
  }
  return self.keep(self.library().impl(name, key("Autograd"), derivative(formulas), {}, {file.c_str(), line}),
                   std::move(shared));
}

void bind_gradients(nb::module_& module) {
  const nb::object tensor = module.attr("TensorBase");
  add_property(
      tensor, "is_leaf", [](const Tensor& self) { return self.is_leaf(); },
      "Whether no recorded call made it.");
  module.def("requires_grad", [](const Tensor& self) { return self.requires_grad(); });
  module.def("set_requires_grad", [](const Tensor& self, bool required) { self.requires_grad_(required); });
  module.def("grad_of", [](const Tensor& self) { return self.grad(); });
  module.def(
      "set_grad",
      [](const Tensor& self, nb::handle gradient) { self.set_grad(tensor_or_none(gradient, "grad")); },
      nb::arg("tensor"), nb::arg("gradient").none());
  module.def("grad_mode", [](bool enabled) { return Scope::enter<GradMode>(enabled); });
  module.def(
      "is_grad_enabled", [] { return GradMode::is_enabled(); }, "Whether this thread's calls are recorded.");
  module.def("backward", [](const Tensors& outputs, nb::handle gradients, bool retain, bool create) {
    const Tensors weights = tensors_or_none(gradients, "a gradient");
    const detail::Interruptible interruptible(handle_signals);
    const WithoutGil unlocked;
    backward(outputs, weights, {retain, create});
  });
  module.def("grad", [](const Tensors& outputs, const Tensors& inputs, nb::handle gradients, bool retain,
                        bool create, bool allow_unused) {
    const Tensors weights = tensors_or_none(gradients, "a gradient");
    const detail::Interruptible interruptible(handle_signals);
    const WithoutGil unlocked;
    return grad(outputs, inputs, weights, {retain, create, allow_unused});
  });
  module.def("add_derivative", add_derivative);

  const auto name = nb::arg("name");
  nb::class_<Recorded>(module, "RecordedCall",
                       "A recorded call, as a formula sees it during a backward pass.")
      .def(
          "grad", [](const Recorded& self, std::size_t i) { return self.call().grad(i); },
          nb::arg("result") = 0, "The gradient of a result, which is zeros unless `has_grad`.")
      .def(
          "has_grad", [](const Recorded& self, std::size_t i) { return self.call().has_grad(i); },
          nb::arg("result"))
      .def(
          "result", [](const Recorded& self, std::size_t i) { return self.call().result(i); },
          nb::arg("index") = 0, "It must be among the formula's `reads`.")
      .def(
          "arg",
          [](const Recorded& self, std::string_view text) { return to_python(self.call().arg<Value>(text)); },
          name, "One with tensors must be among the formula's `reads`.")
      .def(
          "meta", [](const Recorded& self, std::string_view text) { return self.call().meta(text); }, name,
          "A Meta tensor with an argument's shape, strides and dtype.")
      .def(
          "grads",
          [](const Recorded& self, std::optional<std::size_t> i) {
            return i ? self.call().grads(*i) : self.call().grads();
          },
          nb::arg("result") = nb::none(), "Those of all results, or of the items of one that is a list.")
      .def(
          "results", [](const Recorded& self, std::size_t i) { return self.call().results(i); },
          nb::arg("index"), "The items of a result that is a list.")
      .def(
          "metas", [](const Recorded& self, std::string_view text) { return self.call().metas(text); }, name)
      .def(
          "needs", [](const Recorded& self, std::string_view text) { return self.call().needs(text); }, name,
          "Whether the gradient of this argument is wanted.");
}

void bind_profiler(nb::module_& module) {
  const auto by_shapes = nb::arg("by_shapes") = false;
  static constexpr auto grouping = [](bool shapes) {
    return shapes ? GroupBy::InputShapes : GroupBy::Operator;
  };
  nb::class_<ProfileRow>(module, "ProfileRow", "The calls of one operator that went on to one key.")
      .def_ro("op", &ProfileRow::op)
      .def_ro("key", &ProfileRow::key)
      .def_ro("calls", &ProfileRow::calls)
      .def_ro("own_ns", &ProfileRow::own_ns)
      .def_ro("total_ns", &ProfileRow::total_ns)
      .def_prop_ro("input_shapes", [](const ProfileRow& self) {
        return self.input_shapes ? nb::cast(*self.input_shapes) : nb::none();
      });
  nb::class_<Profile>(module, "Profile", "What a profiler recorded.")
      .def(
          "rows", [](const Profile& self, bool shapes) { return self.rows(grouping(shapes)); }, nb::kw_only(),
          by_shapes, "The most own time first.")
      .def(
          "table", [](const Profile& self, bool shapes) { return self.table(grouping(shapes)); },
          nb::kw_only(), by_shapes)
      .def(
          "save_chrome_trace",
          [](const Profile& self, nb::handle path) {
            with_path(path, [&](const std::string& name) { self.save_chrome_trace(name); });
          },
          nb::arg("path"))
      .def_prop_ro("dropped_events", &Profile::dropped_events)
      .def("__repr__", [](const Profile& self) { return self.table(); });
  constexpr ProfilerOptions usual;
  nb::class_<Profiler>(module, "Profiler",
                       "Records the calls of all threads, until it stops or its block ends.")
      .def(
          "__init__",
          [](Profiler* self, std::size_t events, std::size_t shapes) {
            new (self) Profiler({events, shapes});
          },
          nb::kw_only(), nb::arg("max_events") = usual.max_events, nb::arg("max_shapes") = usual.max_shapes)
      .def("stop", &Profiler::stop, "Calling it again gives the same profile.")
      .def("__enter__", [](nb::handle self) { return self; })
      .def("__exit__", [](Profiler& self, const nb::args& /*exception*/) { self.stop(); });
}

}  // namespace

void bind_layers(nb::module_& module) {
  nb::class_<Scope>(module, "Scope").def("close", &Scope::close);
  module.def("include_keys", [](const Names& names) { return Scope::enter<IncludeKeys>(key_set(names)); });
  module.def("exclude_keys", [](const Names& names) { return Scope::enter<ExcludeKeys>(key_set(names)); });
  module.def("check_contracts", [] { return Scope::enter<CheckContracts>(); });
  bind_gradients(module);
  bind_profiler(module);
}

}  // namespace opyard::python
