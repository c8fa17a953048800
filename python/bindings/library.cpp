// Registrations made from Python, and the kernels that run Python functions.

#include "python/bindings/library.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <opyard/detail/bind.h>
#include <opyard/detail/fail.h>
#include <opyard/dispatcher/cpu_fallback.h>
#include <opyard/schema/schema.h>

#include "python/bindings/module.h"

namespace opyard::python {
namespace {

using detail::fail;

/// What a boxed Python kernel receives. It may outlive the call, or reach another thread.
struct Call {
  template <class Action>
  nb::object pass_on(std::span<const ValueView> values, const Action& action) {
    BoxedCall* const taken = std::exchange(live, nullptr);
    try {
      const WithoutGil unlocked(!is_brief(op, values));
      action(*taken);
    } catch (...) {
      live = taken;
      throw;
    }
    live = taken;
    return to_python(detail::take_results(*taken, false));
  }

  /// With the call's own arguments, unless others are given.
  template <class Action>
  nb::object pass_on(const nb::args& args, const nb::kwargs& kwargs, const Action& action) {
    if (live == nullptr || thread != PyThread_get_thread_ident())
      fail<DispatchError>("{}: only the kernel that received a call can pass it on, while it runs",
                          op.name());
    const auto run = [&](std::span<const ValueView> values) {
      return pass_on(values, [&](BoxedCall& call) { action(call, values); });
    };
    if (args.empty() && kwargs.empty()) return run(live->args());
    const Arguments replacements(op.name(), args, kwargs);
    return run(replacements.bind(op).args);
  }

  Operator op;
  KeySet keys;
  PythonArguments given;
  BoxedCall* live;
  unsigned long thread = PyThread_get_thread_ident();
};

nb::object call_boxed_kernel(nb::handle function, BoxedCall& call) {
  const nb::object object = nb::cast(Call{call.op(), call.keys(), {call.op().schema(), call.args()}, &call});
  const Expiry<Call> expiry(object);
  return call_python(function, nb::make_tuple(object));
}

/// Results convert as arguments do, so that an int passes for a float and a tuple for a list. The dispatcher
/// reports those that still do not fit.
void add_results(BoxedCall& call, nb::handle returned) {
  const Operator op = call.op();
  const detail::OperatorSlot& slot = detail::OperatorAccess::slot(op);
  if (slot.result_count == 0 && returned.is_none()) return;
  const bool several =
      slot.result_count > 1 && (PyTuple_Check(returned.ptr()) || PyList_Check(returned.ptr()));
  std::vector<Value> results;
  try {
    for (const nb::handle result : several ? nb::tuple(returned) : nb::make_tuple(returned))
      results.push_back(to_value(result));
  } catch (const ArgumentError& error) {
    fail<DispatchError>("{}: the result of its Python kernel: {}", op.name(), error.what());
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (i < slot.result_count &&
        !detail::BoxedRunner::plainly_fits(results[i], slot.tags[slot.argument_count + i])) {
      const Argument any_list{.type = {.kind = TypeKind::List, .elements = {Type{}}}};
      const Schema wanted{.arguments = {op.schema().variadic_returns ? any_list : op.schema().returns[i]}};
      const detail::Binding binding =
          detail::bind(wanted, {static_cast<ValueView*>(&results[i]), 1}, {}, nullptr);
      if (binding.fault.empty()) results[i] = binding.values[0];
    }
    call.add_result(std::move(results[i]));
  }
}

Kernel python_kernel(SharedObject function, bool boxed) {
  return [function = std::move(function), boxed](BoxedCall& call) {
    in_python([&] {
      if (boxed) {
        add_results(call, call_boxed_kernel(function.get(), call));
      } else {
        const PythonArguments given(call.op().schema(), call.args());
        add_results(call, call_python(function.get(), given.args, given.kwargs));
      }
    });
  };
}

Predicate python_predicate(SharedObject function) {
  return [function = std::move(function)](Operator op, std::span<const ValueView> args) {
    return in_python([&] {
      const PythonArguments given(op.schema(), args);
      const nb::object answer = call_python(function.get(), given.args, given.kwargs);
      return call_python(reinterpret_cast<PyObject*>(&PyBool_Type), nb::make_tuple(answer)).ptr() == Py_True;
    });
  };
}

/// With no name it is a fallback, and with no function a fallthrough.
std::uint64_t add_kernel(PythonLibrary& self, std::string_view name, std::string_view key_name,
                         nb::handle function, bool boxed, int priority, nb::handle when,
                         const std::string& file, int line) {
  const SharedObject body = share(function);
  const SharedObject test = share(when);
  Kernel kernel = function.is_none() ? Kernel::fallthrough() : python_kernel(body, boxed);
  KernelOptions options{.priority = priority, .when = when.is_none() ? Predicate() : python_predicate(test)};
  const SourceLine where(file.c_str(), line);
  return self.keep(
      name.empty() ? self.library().fallback(key(key_name), std::move(kernel), std::move(options), where)
                   : self.library().impl(name, key(key_name), std::move(kernel), std::move(options), where),
      {body, test});
}

void bind_call(nb::module_& module) {
  using Values = std::span<const ValueView>;
  nb::class_<Call>(module, "Call", "What a fallback or a boxed kernel receives.")
      .def_prop_ro("op", [](const Call& self) { return operator_object(self.op); })
      .def_prop_ro("keys",
                   [](const Call& self) { return nb::cast(self.keys.to_string()).attr("split")(", "); })
      .def_prop_ro("args", [](const Call& self) { return self.given.args; })
      .def_prop_ro("kwargs", [](const Call& self) { return self.given.kwargs; })
      .def(
          "redispatch",
          [](Call& self, const nb::args& args, const nb::kwargs& kwargs) {
            return self.pass_on(args, kwargs, [](BoxedCall& call, Values values) {
              call.redispatch(call.keys().below(), values);
            });
          },
          "Runs the kernel of the next key down, with these arguments or the call's own.")
      .def(
          "call_next",
          [](Call& self, const nb::args& args, const nb::kwargs& kwargs) {
            return self.pass_on(args, kwargs, [](BoxedCall& call, Values values) { call.call_next(values); });
          },
          "Runs the kernel that would run if this one were not registered.")
      .def(
          "run_on_cpu",
          [](Call& self) {
            return self.pass_on({}, {}, [](BoxedCall& call, Values /*values*/) { run_on_cpu(call); });
          },
          "Runs the CPU kernel, on copies of the tensors.");
}

}  // namespace

PythonArguments::PythonArguments(const Schema& schema, std::span<const ValueView> values) {
  nb::list positional;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i < schema.arguments.size() && schema.arguments[i].keyword_only) {
      kwargs[schema.arguments[i].name.c_str()] = to_python(values[i]);
    } else {
      positional.append(to_python(values[i]));
    }
  }
  args = nb::tuple(positional);
}

// The file of a Library's line tells which library or program owns it. This one is in neither.
PythonLibrary::PythonLibrary(const std::string& name_space)
    : library_(std::in_place, name_space, SourceLine(name_space.c_str(), 0)) {}

Library& PythonLibrary::library() {
  if (!library_) throw RegistrationError("this Library is closed");
  return *library_;
}

std::uint64_t PythonLibrary::keep(Registration registration, std::vector<SharedObject> functions) {
  kept_.emplace(++last_id_, Kept{registration, std::move(functions)});
  return last_id_;
}

// Each of these two takes what it frees out of the members first: freeing may run any Python code.

void PythonLibrary::remove(std::uint64_t id) {
  if (const auto node = kept_.extract(id)) node.mapped().registration.remove();
}

void PythonLibrary::close() {
  const auto kept = std::exchange(kept_, {});
  std::exchange(library_, std::nullopt);
}

int PythonLibrary::traverse(PyObject* object, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(object));
  if (!nb::inst_ready(object)) return 0;
  for (const auto& [id, kept] : nb::inst_ptr<PythonLibrary>(object)->kept_) {
    for (const SharedObject& function : kept.functions) Py_VISIT(function.get());
  }
  return 0;
}

void bind_library(nb::module_& module) {
  bind_call(module);
  static const PyType_Slot slots[] = {{Py_tp_traverse, reinterpret_cast<void*>(&PythonLibrary::traverse)},
                                      {}};
  nb::class_<PythonLibrary>(module, "Registrations", nb::type_slots(slots))
      .def(nb::init<const std::string&>())
      .def("define",
           [](PythonLibrary& self, std::string_view schema, bool mixes_devices,
              const std::vector<std::string>& tags, std::string_view inputs, const std::string& file,
              int line) {
             const DefinitionOptions options{mixes_devices, {tags.begin(), tags.end()}, inputs};
             return self.keep(self.library().def(schema, options, {file.c_str(), line}));
           })
      .def("add_kernel", add_kernel, nb::arg("name"), nb::arg("key"), nb::arg("function").none(),
           nb::arg("boxed"), nb::arg("priority"), nb::arg("when").none(), nb::arg("file"), nb::arg("line"))
      .def("add_layer",
           [](PythonLibrary& self, std::string_view name, std::string_view neighbour, bool is_above,
              const std::string& file, int line) {
             const LayerPlace place = is_above ? above(key(neighbour)) : below(key(neighbour));
             return self.keep(self.library().layer(name, place, {file.c_str(), line}));
           })
      .def("remove", &PythonLibrary::remove)
      .def("close", &PythonLibrary::close);
}

}  // namespace opyard::python
