#pragma once

// The parts of the module `opyard._core`. python/opyard/_core.pyi declares what they add.

#include <utility>

#include "python/bindings/interpreter.h"

namespace opyard::python {

void bind_values(nb::module_& module);
void bind_tensors(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_library(nb::module_& module);
void bind_layers(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_tracer(nb::module_& module);
void bind_stored(nb::module_& module);
void bind_plugins(nb::module_& module);
void bind_choices(nb::module_& module);
void bind_check_op(nb::module_& module);
void bind_torch(nb::module_& module);

using Unlocked = nb::call_guard<WithoutGil>;

// These two serve the types that are made with the C API, for the speed of their calls and instances.

template <class Function, class... Extra>
void add_method(nb::handle type, const char* name, Function function, const Extra&... extra) {
  nb::cpp_function_def(std::move(function), nb::scope(type), nb::name(name), nb::is_method(), extra...);
}

template <class Getter>
void add_property(nb::handle type, const char* name, Getter getter, const char* doc) {
  const nb::handle property(reinterpret_cast<PyObject*>(&PyProperty_Type));
  nb::setattr(type, name, property(nb::cpp_function(std::move(getter)), nb::none(), nb::none(), doc));
}

}  // namespace opyard::python
