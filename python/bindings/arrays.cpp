// DLPack's capsules, and the arrays that give them.

#include "python/bindings/arrays.h"

#include <opyard/detail/fail.h>
#include <opyard/detail/outside_writes.h>
#include <opyard/tensor/dlpack.h>

#include "layers/tracer/hooks.h"
#include "python/bindings/module.h"
#include "python/bindings/values.h"

namespace opyard::python {
namespace {

using detail::fail;
using Versioned = DLManagedTensorVersioned;

template <class Managed>
constexpr const char* capsule_name = std::same_as<Managed, Versioned> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* used_name =
    std::same_as<Managed, Versioned> ? "used_dltensor_versioned" : "used_dltensor";

/// `_arrays._take_argument`, which knows the libraries' ways. It gives a tensor and whether that is a copy,
/// or why it cannot.
PyObject* importer = nullptr;
/// `_arrays._note_write`
PyObject* write_listener = nullptr;

template <class Managed>
void dispose(void* pointer) {
  auto* const managed = static_cast<Managed*>(pointer);
  if (managed->deleter != nullptr) managed->deleter(managed);
}

/// Null if it is of another kind, or has been consumed.
template <class Managed>
Managed* contents(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, capsule_name<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, capsule_name<Managed>));
}

template <class Managed>
nb::object make_capsule(Managed* managed) {
  PyObject* const capsule = PyCapsule_New(managed, capsule_name<Managed>, [](PyObject* self) {
    if (auto* const unused = contents<Managed>(self)) dispose<Managed>(unused);
  });
  if (capsule == nullptr) dispose<Managed>(managed);
  return checked(capsule);
}

/// `copied` says that the tensor is a copy already. The capsule's deleter needs no GIL.
nb::object to_capsule(const Tensor& tensor, bool versioned, bool copied) {
  const detail::tracer::AccessScope brief(detail::tracer::Access::Brief);
  if (!versioned) return make_capsule(to_dlpack(tensor));
  Versioned* const managed = to_dlpack_versioned(tensor);
  if (copied) managed->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return make_capsule(managed);
}

Tensor take_over(DLManagedTensor* managed) { return from_dlpack(managed); }

Tensor take_over(Versioned* managed) {
  const WithoutGil unlocked((managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0);  // It is then copied.
  return from_dlpack_versioned(managed);
}

/// The producer's deleter may wait for the GIL, so it is called only by a thread that has it.
template <class Managed>
Tensor consume(PyObject* capsule, Managed* managed) {
  auto wrapper = std::make_unique<Managed>(*managed);
  wrapper->manager_ctx = managed;
  wrapper->deleter = [](Managed* self) {
    release_with_gil(dispose<Managed>, std::unique_ptr<Managed>(self)->manager_ctx);
  };
  // First, or another thread could consume it too while this one copies.
  PyCapsule_SetName(capsule, used_name<Managed>);
  try {
    Tensor tensor = take_over(wrapper.get());
    std::ignore = wrapper.release();
    return tensor;
  } catch (...) {
    PyCapsule_SetName(capsule, capsule_name<Managed>);
    throw;
  }
}

ImportedArray from_capsule(nb::handle capsule, bool may_copy) {
  if (auto* const managed = contents<DLManagedTensor>(capsule.ptr()))
    return {consume(capsule.ptr(), managed)};
  auto* const managed = contents<Versioned>(capsule.ptr());
  if (managed == nullptr) {
    fail<ArgumentError>("from_dlpack: expected an object with __dlpack__ or an unused capsule, got a {}",
                        type_name_of(capsule));
  }
  // Another major version may have a smaller struct, which `consume` must not copy.
  if (managed->version.major != 1)
    fail<ArgumentError>("from_dlpack: expected DLPack 1, got version {}", managed->version.major);
  const std::uint64_t flags = managed->flags;
  if ((flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0 && !may_copy) {
    PyErr_SetString(PyExc_BufferError,
                    "from_dlpack: the array is read-only, and an opyard tensor never is. Allow a copy.");
    throw nb::python_error();
  }
  return {consume(capsule.ptr(), managed),
          (flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0};
}

/// The fast path, with no Python code. None if NumPy or the core refuses, and the importer must look closer.
std::optional<ImportedArray> plain_numpy_array(nb::handle array) {
  // Never freed. The GIL guards them, and nothing here releases it.
  static PyObject* method = nullptr;
  static PyObject* options = nullptr;
  if (options == nullptr) {
    method = nb::object(array.type().attr("__dlpack__")).release().ptr();
    nb::dict made;
    made[checked(PyUnicode_InternFromString("max_version"))] = nb::make_tuple(1, 0);
    options = made.release().ptr();
  }
  const nb::object capsule = nb::steal(PyObject_Call(method, nb::make_tuple(array).ptr(), options));
  if (!capsule.is_valid()) {
    PyErr_Clear();
    return std::nullopt;
  }
  try {
    return from_capsule(capsule, true);
  } catch (const ArgumentError&) {
    return std::nullopt;
  }
}

/// Owns `context`, a SharedObject of the array.
void note_write(void* context) {
  const std::unique_ptr<SharedObject> array(static_cast<SharedObject*>(context));
  try {
    in_python([&] { call_python(write_listener, nb::make_tuple(nb::handle(array->get()))); });
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): an interrupt is raised again later.
  }
}

/// The writer may not have the GIL. It then runs the note itself, at the latest, as it returns to Python.
void tell_of_writes(const Tensor& imported, nb::handle lender) {
  detail::listen_for_writes(imported, [array = share(lender)] {
    if (auto* const context = new (std::nothrow) SharedObject(array)) release_with_gil(note_write, context);
  });
}

nb::tuple as_pair(const ImportedArray& array) { return nb::make_tuple(array.tensor, array.is_copy); }

}  // namespace

PyTypeObject* numpy_array_class = nullptr;

std::optional<ImportedArray> array_in(nb::handle object) {
  if (Py_TYPE(object.ptr()) != numpy_array_class) {
    if (!nb::hasattr(object, "__dlpack__")) return std::nullopt;
    if (immutable_type_name_of(object) == "numpy.ndarray") numpy_array_class = Py_TYPE(object.ptr());
  }
  if (Py_TYPE(object.ptr()) == numpy_array_class && !detail::tracer::is_recording()) {
    if (std::optional<ImportedArray> array = plain_numpy_array(object)) return array;
  }
  const nb::object answer = call_python(importer, nb::make_tuple(object));
  if (nb::isinstance<nb::str>(answer)) throw ArgumentError(std::string(text_in(answer)));
  return ImportedArray{nb::cast<Tensor>(answer[0]), nb::cast<bool>(answer[1])};
}

void fix_shape(const Tensor& imported) {
  detail::StorageImpl& storage = *detail::TensorAccess::checked(imported).storage;
  if ((storage.marks & detail::shape_is_fixed) == 0) storage.marks |= detail::shape_is_fixed;
}

void bind_arrays(nb::module_& module) {
  module.def("to_capsule", to_capsule);
  module.def(
      "from_capsule",
      [](nb::handle capsule, bool may_copy, nb::handle lender) {
        const ImportedArray array = from_capsule(capsule, may_copy);
        if (!array.is_copy && !lender.is_none()) tell_of_writes(array.tensor, lender);
        return as_pair(array);
      },
      nb::arg("capsule").none(), nb::arg("may_copy") = true, nb::arg("lender").none() = nb::none());
  module.def("from_array", [](nb::handle object) {
    const std::optional<ImportedArray> array = array_in(object);
    if (!array) fail<ArgumentError>("a {} has no __dlpack__", type_name_of(object));
    fix_shape(array->tensor);
    return as_pair(*array);
  });
  module.def("set_array_hooks", [](nb::handle take, nb::handle written) {
    importer = take.inc_ref().ptr();
    write_listener = written.inc_ref().ptr();
  });
}

}  // namespace opyard::python
