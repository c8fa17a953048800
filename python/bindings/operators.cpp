// `opyard.Operator` and `opyard.call`. The core binds a call once, and calls of the same form reuse that.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <structmember.h>

#include <algorithm>
#include <cstddef>

#include <opyard/detail/fail.h>
#include <opyard/detail/name_pattern.h>
#include <opyard/detail/version.h>
#include <opyard/schema/schema.h>

#include "python/bindings/arguments.h"
#include "python/bindings/module.h"

namespace opyard::python {
namespace {

constexpr std::size_t max_plans = 8;
constexpr std::uint64_t unique_form = ~std::uint64_t{0};
constexpr TagSet told_by_tag = tag_sets::immediate | TagSet{Tag::Tensor};

/// All that binding can tell about a value. It reads strings, objects and mixed lists, so those are unique.
std::uint64_t form_of(const ValueView& value) noexcept {
  const opyard_value& raw = detail::raw(value);
  if (value.is_in(told_by_tag)) return raw.tag;
  if (!value.is_in(tag_sets::lists | TagSet{Tag::Tuple})) return unique_form;
  const std::span<const ValueView> items = value.items();
  const Tag element = items.empty() ? Tag::None : items[0].tag();
  if (!told_by_tag.contains(element) ||
      std::ranges::count(items, element, &ValueView::tag) != std::ssize(items))
    return unique_form;
  return raw.tag | (static_cast<std::uint64_t>(element) << 8U) | (std::uint64_t{raw.size} << 16U);
}

/// How the calls of one form are bound.
struct Plan {
  Plan(const Arguments& given, PyObject* keyword_names, const detail::BoundCall& bound)
      : names(nb::borrow(keyword_names)), op(bound.op), converts(op.schema().variadic_arguments) {
    const std::vector<Keyword> keywords = given.keywords();
    const std::vector<Argument>& declared = op.schema().arguments;
    const std::size_t positional = given.values().size() - keywords.size();
    for (const ValueView& value : given.values()) {
      const std::size_t i = forms.size();
      forms.push_back(form_of(value));
      if (converts) continue;
      places.push_back(i < positional
                           ? i
                           : std::ranges::find(declared, keywords[i - positional].name, &Argument::name) -
                                 declared.begin());
      const opyard_value& passed = detail::raw(bound.args[places.back()]);
      converts = passed.tag != detail::raw(value).tag || passed.as.integer != detail::raw(value).as.integer;
    }
    if (converts) return;
    for (std::size_t i = 0; i < bound.args.size(); ++i)
      defaults.emplace_back(std::ranges::count(places, i) == 0 ? bound.args[i] : ValueView());
  }

  bool serves(std::span<const ValueView> values, PyObject* keyword_names) const noexcept {
    if (values.size() != forms.size()) return false;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].is_in(told_by_tag) ? detail::raw(values[i]).tag != forms[i]
                                       : form_of(values[i]) != forms[i])
        return false;
    }
    if (keyword_names == names.ptr()) return true;
    if (keyword_names == nullptr || !names.is_valid()) return false;
    // Names are interned, as a rule.
    return std::ranges::equal(items_in(keyword_names), items_in(names));
  }

  std::vector<std::uint64_t> forms;
  nb::object names;
  Operator op;
  bool converts;                    ///< Then only the choice of the overload is kept.
  std::vector<std::size_t> places;  ///< In the schema, of each value that is given.
  std::vector<Value> defaults;      ///< For each argument of the schema.
};

/// It stands for a name, so that it follows whatever is registered under that name. The GIL guards it.
struct Handle {
  std::string name;
  std::uint64_t version = 0;  ///< Of the registry, when the plans were made.
  std::vector<std::shared_ptr<const Plan>> plans;
};

/// There is one for each name, and it is never freed.
struct OperatorObject {
  PyObject head;
  Vectorcall call;
  PyObject* attributes;
  Handle* handle;
};

PyTypeObject* operator_class = nullptr;
PyObject* operators_by_name = nullptr;

Handle& handle_in(nb::handle object) {
  if (Py_TYPE(object.ptr()) != operator_class) throw ArgumentError("expected an opyard.Operator");
  return *reinterpret_cast<OperatorObject*>(object.ptr())->handle;
}

[[gnu::noinline]] nb::object run_any(Operator op, std::span<const ValueView> args,
                                     std::span<PyObject* const> given) {
  absl::InlinedVector<Value, 3> results(detail::OperatorAccess::slot(op).result_count);
  {
    const WithoutGil unlocked(!is_brief(op, args));
    op.call_boxed(args, results);
  }
  return results_to_python(results, given);
}

nb::object run(Operator op, std::span<const ValueView> args, std::span<PyObject* const> given) {
  if (detail::OperatorAccess::slot(op).result_count != 1 || !is_brief(op, args))
    return run_any(op, args, given);
  Value result;
  op.call_boxed(args, {&result, 1});
  return results_to_python({&result, 1}, given);
}

/// Binds a call of a form that has no plan.
[[gnu::noinline]] nb::object call_slow_path(Handle& handle, const Arguments& given,
                                            std::span<PyObject* const> objects, PyObject* names) {
  if (const auto exact = given.bind_keeping_numbers(handle.name)) return run(exact->op, exact->args, objects);
  const detail::BoundCall bound = given.bind(handle.name);
  if (std::ranges::count(given.values(), unique_form, form_of) == 0) {
    if (handle.plans.size() == max_plans) handle.plans.erase(handle.plans.begin());
    handle.plans.push_back(std::make_shared<const Plan>(given, names, bound));
  }
  return run(bound.op, bound.args, objects);
}

nb::object call(Handle& handle, const Arguments& given, std::span<PyObject* const> objects, PyObject* names) {
  const std::span<const ValueView> values = given.values();
  if (const std::uint64_t version = detail::registry_version(); version != handle.version) {
    handle.plans.clear();
    handle.version = version;
  }
  const auto known =
      std::ranges::find_if(handle.plans, [&](const auto& plan) { return plan->serves(values, names); });
  if (known == handle.plans.end()) return call_slow_path(handle, given, objects, names);
  // Shared: the arguments borrow its defaults, and a kernel or another thread may drop it meanwhile.
  const std::shared_ptr<const Plan> plan = *known;  // NOLINT(performance-unnecessary-copy-initialization)
  if (plan->converts || given.has_copies()) {
    const std::optional<detail::BoundCall> exact = given.bind_keeping_numbers(handle.name);
    return exact ? run(exact->op, exact->args, objects) : run(plan->op, given.bind(plan->op).args, objects);
  }
  absl::InlinedVector<ValueView, 12> args(plan->defaults.begin(), plan->defaults.end());
  for (std::size_t i = 0; i < values.size(); ++i) args[plan->places[i]] = values[i];
  return run(plan->op, args, objects);
}

PyObject* vectorcall(PyObject* self, PyObject* const* args, std::size_t count_and_flag, PyObject* names) {
  const std::size_t count = NB_VECTORCALL_NARGS(count_and_flag) + (names != nullptr ? Py_SIZE(names) : 0);
  return in_slot([&] {
    Handle& handle = *reinterpret_cast<OperatorObject*>(self)->handle;
    const Arguments given(handle.name, {args, count}, names);
    return call(handle, given, {args, count}, names);
  });
}

/// Throws LookupError, with the nearest names, if there is none.
std::vector<Operator> overloads_of(std::string_view name) {
  std::vector<Operator> overloads = find_overloads(name);
  if (overloads.empty()) overloads.push_back(find_operator(name));
  return overloads;
}

nb::handle intern_operator(nb::handle name, bool must_exist) {
  if (PyUnicode_Check(name.ptr()) == 0)
    detail::fail<ArgumentError>("an operator's name is a str, not a {}", type_name_of(name));
  if (PyObject* const known = PyDict_GetItem(operators_by_name, name.ptr())) return known;
  if (const std::string spelt = detail::from_python_name(text_in(name)); spelt != text_in(name))
    return intern_operator(decoded(spelt), must_exist);
  if (must_exist) overloads_of(text_in(name));
  const nb::object object = checked(PyType_GenericAlloc(operator_class, 0));
  auto& fields = *reinterpret_cast<OperatorObject*>(object.ptr());
  fields.call = vectorcall;
  fields.handle = new Handle{std::string(text_in(name))};
  if (PyDict_SetItem(operators_by_name, name.ptr(), object.ptr()) != 0) throw nb::python_error();
  return object.ptr();
}

PyObject* call_by_name(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count, PyObject* names) {
  return in_slot([&] {
    if (count == 0) throw ArgumentError("call takes an operator's name first, such as 'aten::add'");
    return checked(vectorcall(intern_operator(args[0], true).ptr(), args + 1, count - 1, names));
  });
}

nb::object overload_attribute(nb::handle self, std::string_view overload) {
  if (overload == "__name__") return nb::cast(handle_in(self).name);
  const std::string name = fmt::format("{}.{}", handle_in(self).name, overload);
  try {
    find_operator(name);
  } catch (const LookupError& error) {
    PyErr_SetObject(PyExc_AttributeError, decoded(error.what()).ptr());
    throw nb::python_error();
  }
  const nb::handle found = intern_operator(nb::cast(name), false);
  nb::setattr(self, nb::cast(overload), found);
  return nb::borrow(found);
}

/// `property` is what the caller wants of it.
Operator only_overload(nb::handle self, std::string_view property) {
  const std::string& name = handle_in(self).name;
  const std::vector<Operator> overloads = overloads_of(name);
  if (overloads.size() > 1) {
    detail::fail<LookupError>("{} has {} overloads, each with {}. Take one of its `overloads`.", name,
                              overloads.size(), property);
  }
  return overloads[0];
}

std::string docstring(nb::handle self) {
  std::string text;
  for (const Operator op : find_overloads(handle_in(self).name))
    text.append(text.empty() ? "" : "\n").append(op.schema().to_string());
  return text;
}

void bind_schemas(nb::module_& module) {
  nb::class_<Argument>(module, "Argument", "An argument or a result in a schema.")
      .def_ro("name", &Argument::name)
      .def_ro("keyword_only", &Argument::keyword_only)
      .def_prop_ro("type", [](const Argument& self) { return self.type.spelling(); })
      .def_prop_ro("alias", [](const Argument& self) { return self.type.alias; })
      .def_prop_ro("writes", [](const Argument& self) { return self.type.writes(); })
      .def_prop_ro("has_default", [](const Argument& self) { return self.default_value != nullptr; })
      .def("__repr__", [](const Argument& self) { return detail::to_string(self); });
  nb::class_<Schema>(module, "Schema", "An operator's declaration. Its str is its text.")
      .def_ro("name", &Schema::name)
      .def_ro("arguments", &Schema::arguments)
      .def_ro("returns", &Schema::returns)
      .def("__repr__", &Schema::to_string);
}

}  // namespace

nb::handle operator_object(Operator op) {
  const bool has_overload_name = op.name().find('.') != std::string_view::npos;
  return intern_operator(nb::cast(std::string(op.name()) + (has_overload_name ? "" : ".default")), false);
}

void bind_operators(nb::module_& module) {
  bind_schemas(module);
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(OperatorObject, call), READONLY, nullptr},
      {"__dictoffset__", T_PYSSIZET, offsetof(OperatorObject, attributes), READONLY, nullptr},
      {}};
  PyType_Slot slots[] = {
      {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)}, {Py_tp_members, members}, {}};
  PyType_Spec spec{"opyard.Operator", sizeof(OperatorObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  const nb::handle type = checked(PyType_FromSpec(&spec)).release();
  operator_class = reinterpret_cast<PyTypeObject*>(type.ptr());
  operators_by_name = nb::dict().release().ptr();
  module.attr("Operator") = type;

  add_property(type, "__doc__", docstring, "");
  add_property(
      type, "name", [](nb::handle self) { return handle_in(self).name; }, "As `opyard.call` takes it.");
  add_property(
      type, "schema", [](nb::handle self) { return only_overload(self, "a schema").schema(); },
      "Of its only overload.");
  add_property(
      type, "tags",
      [](nb::handle self) {
        const auto tags = only_overload(self, "its own tags").tags();
        return std::vector<std::string>(tags.begin(), tags.end());
      },
      "The facts about its only overload, such as 'pointwise', sorted.");
  add_property(
      type, "overloads",
      [](nb::handle self) {
        nb::list all;
        for (const Operator op : find_overloads(handle_in(self).name)) all.append(operator_object(op));
        return all;
      },
      "Those that are defined now, by name.");
  add_method(type, "__getattr__", overload_attribute);
  add_method(type, "__repr__",
             [](nb::handle self) { return fmt::format("<operator {}>", handle_in(self).name); });

  module.def(
      "find_operator",
      [](const nb::str& name) {
        overloads_of(text_in(name));
        return intern_operator(name, false);
      },
      nb::arg("name"),
      "The handle for 'aten::add', or for the overload 'aten::add.Tensor' or 'aten::relu.default'.");
  static PyMethodDef functions[] = {
      {"call", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(call_by_name)),
       METH_FASTCALL | METH_KEYWORDS,
       "call($module, name, /, *args, **kwargs)\n--\n\nCalls the operator 'aten::add', or just "
       "'aten::add.Tensor'."},
      {}};
  if (PyModule_AddFunctions(module.ptr(), functions) != 0) throw nb::python_error();
}

}  // namespace opyard::python
