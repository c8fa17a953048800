#pragma once

// The module is built once, for the stable ABI of Python 3.11. This has what that lacks.

#include <nanobind/nanobind.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Vectorcall joined the stable ABI in 3.12, just as 3.11 has it.
#ifndef Py_TPFLAGS_HAVE_VECTORCALL
#define Py_TPFLAGS_HAVE_VECTORCALL (1UL << 11U)  // NOLINT(readability-identifier-naming): Python's name.
#endif
// NOLINTNEXTLINE(readability-identifier-naming): Python's name.
extern "C" PyAPI_FUNC(PyObject*) PyVectorcall_Call(PyObject* callable, PyObject* args, PyObject* kwargs);

namespace opyard::python {

namespace nb = nanobind;

using Vectorcall = PyObject* (*)(PyObject* self, PyObject* const* args, std::size_t count_and_flag,
                                 PyObject* names);

/// The items of a list or a tuple, and of no subclass. Any Python code may move those of a list.
inline std::span<PyObject* const> items_in(nb::handle sequence) noexcept {
  std::size_t count = 0;
  PyObject* no_copy = nullptr;
  PyObject* const* const items = NB_CALL(seq_get)(sequence.ptr(), &count, &no_copy);
  return {count != 0 ? items : nullptr, count};
}

/// The name of its class, for an error: "int", "numpy.ndarray", or "Foo" for a class written in Python.
std::string type_name_of(nb::handle object);

/// As `type_name_of`, but as fast as a lookup, and empty unless the class is immutable, as NumPy's scalars'
/// are.
std::string_view immutable_type_name_of(nb::handle object);

/// The thread state that runs Python, or null. Up to 3.11 it may be another thread's. Needs no GIL.
PyThreadState* running_thread_state() noexcept;

/// nanobind 3.1 crashes if there is no memory for a bound method, and Python's own kind does not. The class
/// of `any_method` is this module's alone, since that has a domain of its own.
void bind_methods_as_python_does(nb::handle any_method);

}  // namespace opyard::python
