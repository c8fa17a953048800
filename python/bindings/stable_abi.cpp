#include "python/bindings/stable_abi.h"

#include <dlfcn.h>

#include <algorithm>
#include <unordered_map>

namespace opyard::python {
namespace {

/// Takes a new reference to a str. A failure gives no text, and leaves no error.
std::string text_or_nothing(PyObject* result) {
  const nb::object owned = nb::steal(result);
  const char* const text = result != nullptr ? PyUnicode_AsUTF8AndSize(result, nullptr) : nullptr;
  if (text == nullptr) PyErr_Clear();
  return text != nullptr ? text : "";
}

bool is_immutable(PyTypeObject* type) { return PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) != 0; }

/// Empty if Python has no memory for it.
std::string name_of(PyTypeObject* type) {
  std::string name = text_or_nothing(PyType_GetName(type));
  if (name.empty() || !is_immutable(type)) return name;
  const std::string module =
      text_or_nothing(PyObject_GetAttrString(reinterpret_cast<PyObject*>(type), "__module__"));
  if (module.empty()) return {};
  return module == "builtins" ? name : module + "." + name;
}

/// Every version has this function, but the stable ABI does not, since its name changed in 3.13.
const auto get_thread_state = []() noexcept {
  void* function = dlsym(RTLD_DEFAULT, "PyThreadState_GetUnchecked");
  if (function == nullptr) function = dlsym(RTLD_DEFAULT, "_PyThreadState_UncheckedGet");
  return reinterpret_cast<PyThreadState* (*)()>(function);
}();

}  // namespace

std::string type_name_of(nb::handle object) {
  const std::string name = name_of(Py_TYPE(object.ptr()));
  return name.empty() ? "object" : name;
}

std::string_view immutable_type_name_of(nb::handle object) {
  PyTypeObject* const type = Py_TYPE(object.ptr());
  if (!is_immutable(type)) return {};
  // Only C code makes such classes, so there are few. The GIL guards this, and daemon threads outlive
  // statics.
  static auto& names = *new std::unordered_map<PyTypeObject*, std::string>;
  if (const auto known = names.find(type); known != names.end()) return known->second;
  std::string name = name_of(type);
  if (name.empty()) return {};
  Py_INCREF(reinterpret_cast<PyObject*>(type));
  return names.emplace(type, std::move(name)).first->second;
}

PyThreadState* running_thread_state() noexcept { return get_thread_state(); }

void bind_methods_as_python_does(nb::handle any_method) {
  // Outside the stable ABI, where calling `types.MethodType` takes twice as long.
  static const auto new_method = reinterpret_cast<binaryfunc>(dlsym(RTLD_DEFAULT, "PyMethod_New"));
  if (new_method == nullptr) return;
  const descrgetfunc getter = [](PyObject* method, PyObject* self, PyObject* /*type*/) {
    return self != nullptr ? new_method(method, self) : Py_NewRef(method);
  };
  PyTypeObject* const type = Py_TYPE(any_method.ptr());
  // The layout of a class is hidden, but its size is not, and the slot is known by its value.
  const nb::handle any_type(reinterpret_cast<PyObject*>(&PyType_Type));
  const std::span words(reinterpret_cast<void**>(type),
                        nb::cast<std::size_t>(any_type.attr("__basicsize__")) / sizeof(void*));
  void* const earlier = PyType_GetSlot(type, Py_tp_descr_get);
  if (earlier != nullptr) std::ranges::replace(words, earlier, reinterpret_cast<void*>(getter));
}

}  // namespace opyard::python
