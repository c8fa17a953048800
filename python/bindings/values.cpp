#include "python/bindings/values.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <new>
#include <vector>

#include <opyard/detail/elements.h>
#include <opyard/detail/fail.h>
#include <opyard/ops/random.h>

#include "python/bindings/arrays.h"
#include "python/bindings/module.h"

namespace opyard::python {
namespace {

using detail::fail;

constexpr int max_nesting = 64;

using Copies = std::vector<Tensor>;

/// An object of a plugin's class, which Python can only pass on.
struct Opaque {
  Value value;
};

[[gnu::cold]] Scalar large_integer_in(nb::handle object) {
  const std::uint64_t integer = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred() == nullptr) return integer;
  PyErr_Clear();
  fail<ArgumentError>("the int does not fit 64 bits. Pass a float.");
}

Scalar integer_in(nb::handle object) {
  int overflow = 0;
  const std::int64_t integer = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  return overflow == 0 ? integer : large_integer_in(object);
}

Scalar complex_in(nb::handle object) {
  return Complex<double>(PyComplex_RealAsDouble(object.ptr()), PyComplex_ImagAsDouble(object.ptr()));
}

opyard_tag list_tag_of(const std::vector<Value>& items) {
  if (items.empty() || std::ranges::count(items, items[0].tag(), &Value::tag) != std::ssize(items))
    return OPYARD_LIST;
  switch (items[0].tag()) {
    case Tag::Bool: return OPYARD_BOOL_LIST;
    case Tag::Int: return OPYARD_INT_LIST;
    case Tag::Float: return OPYARD_FLOAT_LIST;
    case Tag::Tensor: return OPYARD_TENSOR_LIST;
    default: return OPYARD_LIST;
  }
}

Value nested_value(nb::handle object, int depth, Copies* copies);

/// The commonest container, a list or tuple of plain ints, in one pass.
std::optional<Value> integers_value(nb::handle object) {
  if (!PyList_CheckExact(object.ptr()) && !PyTuple_CheckExact(object.ptr())) return std::nullopt;
  const std::span items = items_in(object);
  if (items.empty() || !std::ranges::all_of(items, [](PyObject* item) { return PyLong_CheckExact(item); }))
    return std::nullopt;
  detail::ContainerBuilder container(PyTuple_CheckExact(object.ptr()) ? OPYARD_TUPLE : OPYARD_INT_LIST,
                                     items.size());
  for (PyObject* const item : items) {
    const Scalar integer = integer_in(item);
    if (integer.exceeds_int64()) return std::nullopt;
    container.add(integer.to_int());
  }
  return container.finish();
}

Value container_value(nb::handle object, int depth, Copies* copies) {
  if (std::optional<Value> integers = integers_value(object)) return std::move(*integers);
  if (depth == max_nesting) fail<ArgumentError>("lists are nested more than {} deep", max_nesting);
  const bool is_dict = PyDict_Check(object.ptr());
  // A copy, since converting an item may run code that changes the original.
  const nb::object snapshot =
      checked(PySequence_Tuple(is_dict ? checked(PyDict_Items(object.ptr())).ptr() : object.ptr()));
  std::vector<Value> items;
  items.reserve(Py_SIZE(snapshot.ptr()));
  for (const nb::handle item : items_in(snapshot)) {
    if (is_dict) items.push_back(nested_value(PyTuple_GetItem(item.ptr(), 0), depth + 1, copies));
    items.push_back(nested_value(is_dict ? PyTuple_GetItem(item.ptr(), 1) : item, depth + 1, copies));
  }
  const opyard_tag sequence_tag = PyTuple_Check(object.ptr()) ? OPYARD_TUPLE : list_tag_of(items);
  detail::ContainerBuilder container(is_dict ? OPYARD_DICT : sequence_tag, items.size());
  for (Value& item : items) container.add(std::move(item));
  return container.finish();
}

/// `copies` is null unless it is an argument.
Value array_value(ImportedArray array, Copies* copies) {
  if (copies == nullptr) return std::move(array.tensor);
  if (array.is_copy) {
    copies->push_back(array.tensor);
  } else {
    fix_shape(array.tensor);
  }
  return std::move(array.tensor);
}

template <class T>
bool take(nb::handle object, Value& value) {
  if (!nb::isinstance<T>(object)) return false;
  value = nb::cast<T>(object);
  return true;
}

Value nested_value(nb::handle object, int depth, Copies* copies) {
  if (object.is_none()) return {};
  if (const Tensor* tensor = tensor_in(object)) return *tensor;
  if (PyLong_CheckExact(object.ptr())) return integer_in(object);
  if (Py_TYPE(object.ptr()) == numpy_array_class) return array_value(array_in(object).value(), copies);
  const unsigned long flags = PyType_GetFlags(Py_TYPE(object.ptr()));
  if ((flags & Py_TPFLAGS_UNICODE_SUBCLASS) != 0) return text_in(object);
  if ((flags & (Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS | Py_TPFLAGS_DICT_SUBCLASS)) != 0)
    return container_value(object, depth, copies);
  if (const std::optional<Scalar> number = number_in(object)) return *number;
  if (Value value; take<ScalarType>(object, value) || take<Device>(object, value) ||
                   take<MemoryFormat>(object, value) || take<Layout>(object, value) ||
                   take<Generator>(object, value)) {
    return value;
  }
  if (nb::isinstance<Opaque>(object)) return nb::cast<const Opaque&>(object).value;
  if (std::optional<ImportedArray> array = array_in(object)) return array_value(std::move(*array), copies);
  if (PyType_Check(object.ptr())) {
    // `type`'s own repr has the module, and runs no code of a metaclass.
    const nb::object text = call_python(nb::handle(&PyType_Type).attr("__repr__"), nb::make_tuple(object));
    fail<ArgumentError>("no schema type holds {}. A dtype is one of opyard's, or its name.", text_in(text));
  }
  // With its module, which `type_name_of` leaves out for a class written in Python.
  const std::string name =
      (flags & Py_TPFLAGS_HEAPTYPE) != 0 ? nb::inst_name(object).c_str() : type_name_of(object);
  const bool is_option = name.find("dtype") != std::string::npos || name == "torch.device";
  fail<ArgumentError>("no schema type holds a {}{}", name,
                      is_option ? ". Pass opyard's own, or its name." : "");
}

nb::object container_to_python(const ValueView& value) {
  const std::size_t count = detail::element_count(value);
  const auto item = [&](std::size_t i) { return to_python(detail::element_at(value, i)); };
  if (value.tag() == Tag::Dict) {
    nb::dict entries;
    for (std::size_t i = 0; i + 1 < count; i += 2) entries[item(i)] = item(i + 1);
    return entries;
  }
  nb::list items;
  for (std::size_t i = 0; i < count; ++i) items.append(item(i));
  return value.tag() == Tag::Tuple ? nb::object(nb::tuple(items)) : items;
}

nb::object result_to_python(Value& result, std::span<PyObject* const> given) {
  if (result.tag() != Tag::Tensor) return to_python(result);
  for (PyObject* const object : given) {
    const Tensor* const tensor = Py_TYPE(object) == tensor_class ? tensor_in(object) : nullptr;
    if (tensor != nullptr && tensor->is_same(result.tensor())) return nb::borrow(object);
  }
  auto* const impl = static_cast<detail::TensorImpl*>(
      const_cast<void*>(detail::release_value(std::move(result)).as.pointer));
  return wrap(detail::TensorAccess::adopt(impl));
}

template <class Enum>
void bind_enum(nb::module_& module, const char* name, const char* doc) {
  constexpr int codes = 64;
  nb::enum_<Enum> type(module, name, doc);
  for (int code = 0; code < codes; ++code) {
    const std::string spelling(opyard::to_string(static_cast<Enum>(code)));
    if (spelling != "unknown") type.value(spelling.c_str(), static_cast<Enum>(code));
  }
}

void bind_device(nb::module_& module) {
  nb::class_<Device>(module, "Device", "Where a tensor's memory is: Device('cpu'), Device('cuda:1').")
      .def(nb::init<std::string_view>(), nb::arg("name"))
      .def_prop_ro("type", [](Device device) { return Device(device.type()).to_string(); })
      .def_prop_ro("index",
                   [](Device device) { return device.index() < 0 ? nb::none() : nb::cast(device.index()); })
      .def("__eq__", &Device::operator==, nb::is_operator())
      .def("__str__", &Device::to_string)
      .def("__repr__", [](Device device) { return fmt::format("Device('{}')", device.to_string()); });
}

}  // namespace

PyTypeObject* tensor_class = nullptr;

nb::object wrap(Tensor tensor) {
  if (!tensor.defined()) return nb::none();
  nb::object object = checked(PyType_GenericAlloc(tensor_class, 0));
  new (&reinterpret_cast<TensorObject*>(object.ptr())->tensor) Tensor(std::move(tensor));
  return object;
}

std::optional<Scalar> number_in(nb::handle object) {
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  if (PyLong_CheckExact(object.ptr())) return integer_in(object);
  if (PyFloat_Check(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (PyLong_Check(object.ptr())) return integer_in(object);
  if (PyComplex_Check(object.ptr())) return complex_in(object);
  const std::string_view type = immutable_type_name_of(object);
  if (!type.starts_with("numpy.") || type == "numpy.ndarray") return std::nullopt;
  if (type.starts_with("numpy.bool")) return PyObject_IsTrue(object.ptr()) == 1;
  if (type.starts_with("numpy.float") || type == "numpy.longdouble")
    return number_in(checked(PyNumber_Float(object.ptr())));
  if (type.starts_with("numpy.complex") || type == "numpy.clongdouble")
    return complex_in(nb::handle(reinterpret_cast<PyObject*>(&PyComplex_Type))(object));
  return PyIndex_Check(object.ptr()) != 0 ? number_in(checked(PyNumber_Index(object.ptr()))) : std::nullopt;
}

std::string_view text_in(nb::handle text) {
  Py_ssize_t size = 0;
  const char* const bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

std::string path_in(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0) throw nb::python_error();
  return nb::steal<nb::bytes>(encoded).c_str();
}

Value to_value(nb::handle object) { return nested_value(object, 0, nullptr); }

Value to_argument(nb::handle object, Copies& copies) { return nested_value(object, 0, &copies); }

nb::object to_python(const ValueView& value) {
  switch (value.tag()) {
    case Tag::None: return nb::none();
    case Tag::Bool: return nb::bool_(value.to<bool>());
    case Tag::Int: return checked(PyLong_FromLongLong(value.to<std::int64_t>()));
    case Tag::Float: return checked(PyFloat_FromDouble(value.to<double>()));
    case Tag::UInt: return checked(PyLong_FromUnsignedLongLong(value.to<Scalar>().to_uint()));
    case Tag::Complex: {
      const Complex<double> number = value.to<Scalar>().to_complex();
      return checked(PyComplex_FromDoubles(number.real(), number.imag()));
    }
    case Tag::ScalarType: return nb::cast(value.to<ScalarType>());
    case Tag::Layout: return nb::cast(value.to<Layout>());
    case Tag::MemoryFormat: return nb::cast(value.to<MemoryFormat>());
    case Tag::Device: return nb::cast(value.to<Device>());
    case Tag::Tensor: return wrap(value.tensor());
    case Tag::Str:
      return checked(PyUnicode_FromStringAndSize(static_cast<const char*>(detail::raw(value).as.pointer),
                                                 detail::raw(value).size));
    case Tag::Object:
      if (detail::class_name(detail::object_in(value)) == "Generator") return nb::cast(value.to<Generator>());
      return nb::cast(Opaque{value});
    default: return container_to_python(value);
  }
}

nb::object results_to_python(std::span<Value> results, std::span<PyObject* const> given) {
  if (results.size() <= 1) return results.empty() ? nb::none() : result_to_python(results[0], given);
  nb::list all;
  for (Value& result : results) all.append(result_to_python(result, given));
  return nb::tuple(all);
}

void bind_values(nb::module_& module) {
  bind_enum<ScalarType>(module, "DType", "The type of a tensor's elements.");
  bind_enum<Layout>(module, "Layout", "The schema type Layout.");
  bind_enum<MemoryFormat>(module, "MemoryFormat", "The order of a tensor's dimensions in memory.");
  bind_device(module);
  nb::class_<Generator>(module, "Generator", "A stream of random numbers, for the argument `generator`.")
      .def(nb::init<std::uint64_t>(), nb::arg("seed"))
      .def_prop_ro("seed", &Generator::seed);
  module.def("manual_seed", &manual_seed, nb::arg("seed"), "Seeds the calls that are given no generator.");
  nb::class_<Opaque>(module, "Opaque", "An object of a plugin's class, to be passed back to its operators.")
      .def("__repr__", [](const Opaque& self) { return self.value.to_string(); });
}

}  // namespace opyard::python
