#pragma once

// Python objects as boxed values, and back. All of this needs the GIL.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <opyard/value/containers.h>

#include "python/bindings/interpreter.h"

namespace opyard::python {

/// An instance of `TensorBase`. Its tensor is defined, and replaced only while unpickling or a deep copy
/// makes it.
struct TensorObject {
  PyObject head;
  Tensor tensor;
};

/// `opyard.Tensor`, which derives from `TensorBase` in Python.
extern PyTypeObject* tensor_class;

/// Null if `object` is no tensor.
inline const Tensor* tensor_in(nb::handle object) noexcept {
  const bool is_tensor = PyObject_TypeCheck(object.ptr(), tensor_class) != 0;
  return is_tensor ? &reinterpret_cast<TensorObject*>(object.ptr())->tensor : nullptr;
}

/// None for an undefined tensor.
nb::object wrap(Tensor tensor);

/// A bool, an int, a float or one of NumPy's like. Throws ArgumentError for an int past 64 bits.
std::optional<Scalar> number_in(nb::handle object);

/// Another library's array is a tensor. A list of only bools, ints, floats or tensors takes the form that
/// such a list has in a schema. Throws ArgumentError for what no schema type can hold.
Value to_value(nb::handle object);

/// As `to_value`, for an argument. Adds the tensors that are copies of arrays, where a write would be lost.
Value to_argument(nb::handle object, std::vector<Tensor>& copies);
nb::object to_python(const ValueView& value);

/// None, the only result, or a tuple. A tensor that one of `given` already stands for is that object.
nb::object results_to_python(std::span<Value> results, std::span<PyObject* const> given = {});

/// The UTF-8 of a str, which owns it.
std::string_view text_in(nb::handle text);

/// Of a str, bytes or an os.PathLike.
std::string path_in(nb::handle path);

/// Runs `action(path)` without the GIL.
template <class Action>
auto with_path(nb::handle path, const Action& action) {
  const std::string name = path_in(path);
  const WithoutGil unlocked;
  return action(name);
}

}  // namespace opyard::python

template <>
struct nanobind::detail::type_caster<opyard::Tensor> {
  NB_TYPE_CASTER(opyard::Tensor, const_name("Tensor"))  // NOLINT: nanobind's macro.

  bool from_python(handle object, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const opyard::Tensor* const tensor = opyard::python::tensor_in(object);
    if (tensor != nullptr) value = *tensor;
    return tensor != nullptr;
  }

  static handle from_cpp(const opyard::Tensor& tensor, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return opyard::python::in_slot([&] { return opyard::python::wrap(tensor); });
  }
};
