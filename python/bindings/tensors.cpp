// `TensorBase`: what `opyard.Tensor` knows without calling an operator, and literals.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cerrno>
#include <deque>
#include <sstream>
#include <vector>

#include <opyard/detail/fail.h>
#include <opyard/detail/layout.h>
#include <opyard/kernel/element.h>
#include <opyard/ops/elements.h>
#include <opyard/ops/literal.h>
#include <opyard/tensor/host_copies.h>
#include <opyard/tensor/memory.h>

#include "layers/tracer/hooks.h"
#include "python/bindings/module.h"
#include "python/bindings/values.h"

namespace opyard::python {
namespace {

using detail::fail;
using detail::tracer::Access;
using detail::tracer::AccessScope;
using detail::tracer::Property;

/// Has a trace's replays check a property that the code is about to read.
Tensor reading(Property property, Tensor tensor) {
  detail::tracer::note_read(tensor, property);
  return tensor;
}

nb::object as_tuple(IntList values) {
  nb::builder<nb::tuple> tuple(values.size());
  for (const std::int64_t value : values) tuple.put(checked(PyLong_FromLongLong(value)));
  return tuple.commit();
}

Tensor copy_without_gil(const Tensor& tensor, Device device) {
  const AccessScope brief(Access::Brief);
  const WithoutGil unlocked;
  return copy_to(tensor, device);
}

/// Each as (device, reason, operator, calls, bytes).
nb::list rows_of(const std::vector<HostCopies>& counts) {
  nb::list rows;
  for (const HostCopies& row : counts) {
    rows.append(nb::make_tuple(row.device.to_string(), std::string(to_string(row.reason)), row.op, row.calls,
                               row.bytes));
  }
  return rows;
}

using ElementReader = nb::object (*)(const void* data, std::int64_t offset);

template <class T>
nb::object read_element(const void* data, std::int64_t offset) {
  return to_python(detail::to_scalar(load_element(static_cast<const T*>(data) + offset)));
}

nb::object rows(const Tensor& tensor, ElementReader read, std::int64_t dim, std::int64_t offset) {
  if (dim == tensor.dim()) return read(tensor.raw_data(), offset);
  nb::builder<nb::list> list(tensor.size(dim));
  for (std::int64_t i = 0; i < tensor.size(dim); ++i)
    list.put(rows(tensor, read, dim + 1, offset + (i * tensor.stride(dim))));
  return list.commit();
}

nb::object to_list(const Tensor& tensor) {
  if (tensor.device().type() == DeviceType::Meta)
    fail<ArgumentError>("tolist: a Meta tensor has no elements");
  if (!tensor.is_strided())
    fail<ArgumentError>("tolist: a tensor of {} must be made dense first", detail::layout_key_name(tensor));
  const AccessScope brief(Access::Brief);
  // An alias keeps its shape, whatever a finaliser does to the tensor while the lists are made.
  const Tensor source = tensor.device().is_cpu() ? make_alias(tensor) : copy_without_gil(tensor, {});
  return rows(
      source,
      visit_dtype<dtypes::all>(source.dtype(), []<class T>() -> ElementReader { return read_element<T>; }), 0,
      0);
}

/// What a NestedList of Python's numbers borrows, and what it forgets of their types.
struct Lists {
  std::deque<std::vector<NestedList>> storage;
  bool has_double = false;  ///< One of NumPy's, which float32 would round.
  bool has_complex = false;
};

NestedList nested_list(nb::handle data, Lists& lists, std::size_t depth) {
  if (PyFloat_CheckExact(data.ptr())) return Scalar(PyFloat_AsDouble(data.ptr()));
  if (PyType_HasFeature(Py_TYPE(data.ptr()), Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS) ||
      PyRange_Check(data.ptr())) {
    if (depth == max_dims) fail<ArgumentError>("tensor: the lists are nested more than {} deep", max_dims);
    std::vector<NestedList>& items = lists.storage.emplace_back();
    const nb::object snapshot = checked(PySequence_Tuple(data.ptr()));
    items.reserve(Py_SIZE(snapshot.ptr()));
    for (const nb::handle item : items_in(snapshot)) items.push_back(nested_list(item, lists, depth + 1));
    return NestedList(items);
  }
  const std::optional<Scalar> number = number_in(data);
  if (!number) fail<ArgumentError>("tensor: expected numbers or lists of them, got a {}", type_name_of(data));
  lists.has_complex |= number->is_complex();
  if (number->is_float() || number->is_complex()) {
    const std::string_view type = immutable_type_name_of(data);
    lists.has_double |= type == "numpy.float64" || type == "numpy.longdouble" || type == "numpy.complex128" ||
                        type == "numpy.clongdouble";
  }
  return *number;
}

void deallocate(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  const Tensor last = std::move(reinterpret_cast<TensorObject*>(self)->tensor);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(reinterpret_cast<PyObject*>(type));
}

void add_members(nb::handle type) {
  add_property(type, "shape", [](const Tensor& self) { return as_tuple(self.sizes()); }, "Its sizes.");
  add_property(
      type, "strides",
      [](const Tensor& self) { return as_tuple(reading(Property::Strides, self).strides()); },
      "In elements.");
  add_property(type, "ndim", [](const Tensor& self) { return self.dim(); }, "How many dimensions it has.");
  add_property(type, "dtype", [](const Tensor& self) { return self.dtype(); }, "The type of its elements.");
  add_property(type, "device", [](const Tensor& self) { return self.device(); }, "Where its memory is.");
  add_method(type, "numel", [](const Tensor& self) { return self.numel(); });
  add_method(type, "storage_offset",
             [](const Tensor& self) { return reading(Property::StorageOffset, self).storage_offset(); });
  add_method(type, "is_contiguous",
             [](const Tensor& self) { return reading(Property::IsContiguous, self).is_contiguous(); });
  add_method(type, "data_ptr",
             [](const Tensor& self) { return reinterpret_cast<std::uintptr_t>(self.raw_data()); });
  add_method(
      type, "is_same", [](const Tensor& self, const Tensor& other) { return self.is_same(other); },
      nb::arg("other"), "Whether both objects stand for one tensor.");
  add_method(type, "tolist", to_list, "Its elements as nested lists, or with no dimensions as a number.");
}

}  // namespace

void bind_tensors(nb::module_& module) {
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(deallocate)}, {}};
  PyType_Spec spec{"opyard._core.TensorBase", sizeof(TensorObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  const nb::handle base = checked(PyType_FromSpec(&spec)).release();
  tensor_class = reinterpret_cast<PyTypeObject*>(base.ptr());
  module.attr("TensorBase") = base;
  add_members(base);

  module.def("set_tensor_class", [](const nb::type_object& type) {
    auto* const derived = reinterpret_cast<PyTypeObject*>(type.ptr());
    if (PyType_IsSubtype(derived, tensor_class) == 0) throw ArgumentError("opyard.Tensor cannot be replaced");
    tensor_class = derived;
    type.inc_ref();
  });
  module.def(
      "tensor_from_lists",
      [](nb::handle data, nb::handle dtype) {
        TensorOptions options;
        if (nb::isinstance<ScalarType>(dtype)) options.dtype = nb::cast<ScalarType>(dtype);
        if (!options.dtype && !dtype.is_none())
          fail<ArgumentError>("tensor: a dtype is one such as opyard.float32, not a {}", type_name_of(dtype));
        Lists lists;
        const NestedList numbers = nested_list(data, lists, 0);
        if (!options.dtype && lists.has_double)
          options.dtype = lists.has_complex ? ScalarType::Complex128 : ScalarType::Float64;
        return tensor(numbers, options);
      },
      nb::arg("data").none(), nb::arg("dtype").none());
  module.def("tensor_text", [](const Tensor& tensor) { return (std::ostringstream() << tensor).str(); });
  module.def("copy_to", copy_without_gil);
  module.def("copy_into", [](const Tensor& target, const Tensor& source) {
    const AccessScope brief(Access::Brief);
    const WithoutGil unlocked;
    copy_into(target, source);
  });
  module.def("host_copies", [] { return rows_of(host_copies()); });
  module.def("counting_host_copies", [](const nb::callable& function) {
    const HostCopyCounter counter;
    const nb::object result = function();
    return nb::make_tuple(result, rows_of(counter.counts()));
  });
  module.def("make_alias", &make_alias);
  using Ints = std::vector<std::int64_t>;
  module.def("make_view", [](const Tensor& source, const Ints& sizes, const Ints& strides,
                             std::int64_t offset) { return make_view(source, sizes, strides, offset); });
  module.def("storage_as", [](const Tensor& source, ScalarType dtype) {
    const auto count = static_cast<std::int64_t>(source.storage_bytes() / element_size(dtype));
    return make_alias(make_view_as(source, dtype, {count}, {1}, 0));
  });
  module.def("storage_version", [](const Tensor& tensor) { return tensor.version(); });
  module.def("shares_storage", [](const Tensor& a, const Tensor& b) { return a.shares_storage_with(b); });
}

}  // namespace opyard::python
