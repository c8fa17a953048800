#pragma once

// Entering and leaving the interpreter: the GIL, freeing from any thread, exceptions, and exit.

#include <memory>
#include <string_view>
#include <utility>

#include "python/bindings/stable_abi.h"

namespace opyard::python {

/// Runs `release(context)` with the GIL: now if this thread has it, and otherwise soon, on a thread that
/// does. So no destructor waits for the GIL, whatever lock it runs under. After exit it is never run.
void release_with_gil(void (*release)(void*), void* context) noexcept;

/// A reference that any thread may copy and drop, at any time.
using SharedObject = std::shared_ptr<PyObject>;
SharedObject share(nb::handle object);

/// Lets other Python threads run during a scope.
class WithoutGil {
 public:
  explicit WithoutGil(bool worthwhile = true) noexcept;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  bool released_;
};

/// For a scope in which a kernel runs for another library, which has given up the GIL itself. Exit waits for
/// it, as it does for a WithoutGil.
class NativeCall {
 public:
  NativeCall() noexcept;
  NativeCall(const NativeCall&) = delete;
  NativeCall& operator=(const NativeCall&) = delete;
  ~NativeCall();

 private:
  bool was_in_call_;
};

/// Holds the GIL during a scope, on any thread. Throws DispatchError if the interpreter has exited, or if the
/// thread's stack is nearly full.
class WithGil {
 public:
  WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil();

 private:
  bool resumed_ = false;
  bool ensured_ = false;
  bool was_in_call_ = false;
  PyGILState_STATE state_{};
  PyThreadState* own_state_ = nullptr;  // Of a thread that Python did not know.
};

/// `function(*args, **kwargs)`, for a function of the user's. `kwargs` may be null.
nb::object call_python(nb::handle function, const nb::tuple& args, nb::handle kwargs = {});

/// Throws an opyard::Error that turns back into this very exception when it reaches Python. A
/// KeyboardInterrupt or a SystemExit also gets there if C++ code rewords the error, and on the main thread if
/// it swallows it.
[[noreturn]] void throw_through_cpp(const nb::python_error& error);

/// Runs Python's signal handlers for C++ code, and throws what they raise, as for Ctrl-C. Returns whether
/// this thread is the one that runs them.
bool handle_signals();

/// Sets Python's error from the C++ exception that is being handled.
void raise_current_exception() noexcept;

/// Runs Python code for C++ code, which may be on any thread and knows only opyard's errors.
template <class Action>
auto in_python(const Action& action) {
  const WithGil gil;
  try {
    return action();
  } catch (const nb::python_error& error) {
    throw_through_cpp(error);
  }
}

/// Runs C++ code for a slot of Python's C API.
template <class Action>
PyObject* in_slot(const Action& action) noexcept {
  try {
    return action().release().ptr();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

/// Owns what a function of the C API returned, or throws the error that it set.
inline nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// A str of text that may quote a path or a plugin, in any encoding.
nb::object decoded(std::string_view text);

/// Once, at import.
void attach_to_interpreter();

}  // namespace opyard::python
