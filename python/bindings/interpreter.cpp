#include "python/bindings/interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <new>
#include <string>

#include <opyard/layers/autograd.h>

namespace opyard::python {
namespace {

/// What this thread gave up in its innermost WithoutGil. Null while it runs Python.
constinit thread_local PyThreadState* suspended = nullptr;
/// How many threads are suspended.
constinit std::atomic<int> threads_in_cpp{0};

struct Postponed {
  void (*release)(void*);
  void* context;
  Postponed* next;
};
constinit std::atomic<Postponed*> postponed{nullptr};

/// The module of the exception classes.
PyObject* errors = nullptr;

// Unlike PyGILState_Check, this is right after exit too.
bool holds_gil() noexcept {
  const PyThreadState* const running = _PyThreadState_UncheckedGet();
  return running != nullptr && running == PyGILState_GetThisThreadState();
}

/// At exit, Python ends a daemon thread that asks for the GIL by unwinding its stack, which would run our
/// destructors without the GIL, or abort. This stops such a thread for good instead. `action` is C code.
template <class Action>
[[gnu::noinline]] void or_sleep_for_ever(const Action& action) {
  struct Trap {
    Trap() = default;
    Trap(const Trap&) = delete;
    Trap& operator=(const Trap&) = delete;
    ~Trap() {
      while (armed) pause();  // NOLINT(bugprone-infinite-loop)
    }
    bool armed = true;
  } trap;
  action();
  trap.armed = false;
}

int run_postponed(void* /*unused*/) {
  if (postponed.load() == nullptr) return 0;
  for (Postponed* next = postponed.exchange(nullptr); next != nullptr;) {
    const Postponed task = *std::unique_ptr<Postponed>(next);
    or_sleep_for_ever([&] { task.release(task.context); });
    next = task.next;
  }
  return 0;
}

void suspend() noexcept {
  ++threads_in_cpp;
  suspended = PyEval_SaveThread();
}

void resume() noexcept {
  --threads_in_cpp;
  or_sleep_for_ever([] { PyEval_RestoreThread(std::exchange(suspended, nullptr)); });
}

/// The libraries under a daemon thread's kernel are about to be destroyed. It may never return, though.
void wait_for_daemon_threads() {
  constexpr int patience_ms = 5000;
  for (int waited = 0; threads_in_cpp > 0 && waited < patience_ms; ++waited) usleep(1000);
}

/// A Python exception on its way through C++.
struct Carried {
  SharedObject exception;
};

template <class Base>
struct CarriedAs final : Base, Carried {  // NOLINT(misc-multiple-inheritance): it is caught as either.
  CarriedAs(const std::string& message, nb::handle raised) : Base(message), Carried{share(raised)} {}
};

nb::object error_class(const char* name) { return nb::getattr(errors, name); }

template <class... Extra>
void raise_as(const char* name, const char* message, Extra... extra) {
  const nb::object type = error_class(name);
  const nb::object exception = call_python(type, nb::make_tuple(decoded(message), extra...));
  PyErr_SetObject(type.ptr(), exception.ptr());
}

void translate() {
  try {
    throw;
  } catch (const Carried& carried) {
    PyObject* const exception = carried.exception.get();
    PyErr_Restore(Py_NewRef(Py_TYPE(exception)), Py_NewRef(exception), PyException_GetTraceback(exception));
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const SchemaError& error) {
    raise_as("SchemaError", error.what(), error.column());
  } catch (const RegistrationError& error) {
    raise_as("RegistrationError", error.what());
  } catch (const LookupError& error) {
    raise_as("LookupError", error.what());
  } catch (const ArgumentError& error) {
    raise_as("ArgumentError", error.what());
  } catch (const DispatchError& error) {
    raise_as("DispatchError", error.what());
  } catch (const PluginError& error) {
    raise_as("PluginError", error.what());
  } catch (const GradientError& error) {
    raise_as("GradientError", error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    raise_as("Error", error.what());
  } catch (...) {
    raise_as("Error", "a kernel threw something that is no std::exception");
  }
}

}  // namespace

void release_with_gil(void (*release)(void*), void* context) noexcept {
  // One release may lead to the next, down a chain of any length, so the deep ones wait for the outermost.
  constexpr int max_depth = 32;
  static constinit thread_local int depth = 0;
  if (holds_gil() && depth < max_depth) {
    ++depth;
    or_sleep_for_ever([&] { release(context); });
    while (depth == 1 && postponed.load() != nullptr) run_postponed(nullptr);
    --depth;
    return;
  }
  auto* const task = new (std::nothrow) Postponed{release, context, nullptr};
  if (task == nullptr) return;
  Postponed* earlier = postponed.load();
  do {
    task->next = earlier;
  } while (!postponed.compare_exchange_weak(earlier, task));
  // A suspended thread runs the list itself when it returns to Python, but that may be long from now.
  if (earlier == nullptr && Py_IsInitialized() != 0) Py_AddPendingCall(run_postponed, nullptr);
}

SharedObject share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* owned) {
            release_with_gil([](void* context) { Py_DECREF(static_cast<PyObject*>(context)); }, owned);
          }};
}

WithoutGil::WithoutGil(bool worthwhile) noexcept : released_(worthwhile) {
  if (released_) suspend();
}

WithoutGil::~WithoutGil() {
  if (!released_) return;
  resume();
  run_postponed(nullptr);
}

WithGil::WithGil() {
  if (holds_gil()) return;
  if (suspended != nullptr) {
    resumed_ = true;
    resume();
    return;
  }
  if (Py_IsInitialized() == 0) throw DispatchError("this kernel is written in Python, which has exited");
  ensured_ = true;
  or_sleep_for_ever([&] { state_ = PyGILState_Ensure(); });
}

WithGil::~WithGil() {
  if (resumed_) suspend();
  if (ensured_) or_sleep_for_ever([&] { PyGILState_Release(state_); });
}

nb::object call_python(nb::handle function, const nb::tuple& args, nb::handle kwargs) {
  PyObject* result = nullptr;
  or_sleep_for_ever([&] { result = PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr()); });
  return checked(result);
}

void throw_through_cpp(const nb::python_error& error) {
  const nb::handle raised = error.value();
  const nb::object text = call_python(nb::getattr(errors, "describe"), nb::make_tuple(raised));
  const std::string message = nb::borrow<nb::bytes>(text).c_str();
  if (error.matches(error_class("ArgumentError"))) throw CarriedAs<ArgumentError>(message, raised);
  if (error.matches(error_class("LookupError"))) throw CarriedAs<LookupError>(message, raised);
  if (error.matches(error_class("DispatchError"))) throw CarriedAs<DispatchError>(message, raised);
  if (error.matches(error_class("GradientError"))) throw CarriedAs<GradientError>(message, raised);
  throw CarriedAs<Error>(message, raised);
}

void raise_current_exception() noexcept {
  try {
    translate();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (...) {
    PyErr_NoMemory();
  }
}

nb::object decoded(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
  return checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

void attach_to_interpreter() {
  errors = nb::module_::import_("opyard._errors").release().ptr();
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const nb::builtin_exception&) {
      throw;
    } catch (...) {
      raise_current_exception();
    }
  });
  // Daemon threads and C++ owners may rightly keep objects past the end. This module has a domain of its own.
  nb::set_leak_warnings(false);
  Py_AtExit(wait_for_daemon_threads);
  pthread_atfork(nullptr, nullptr, [] { threads_in_cpp = suspended != nullptr ? 1 : 0; });
}

}  // namespace opyard::python
