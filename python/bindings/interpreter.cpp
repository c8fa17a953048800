#include "python/bindings/interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>
#include <optional>
#include <string>

#include <opyard/base/mutex.h>
#include <opyard/detail/child_process.h>
#include <opyard/detail/fail.h>
#include <opyard/detail/heap.h>
#include <opyard/detail/thread_stack.h>
#include <opyard/layers/autograd.h>

// The stable ABI has this, and its headers do not.
extern "C" PyAPI_FUNC(void) PyThreadState_DeleteCurrent();  // NOLINT(readability-identifier-naming)

namespace opyard::python {
namespace {

/// What this thread gave up in its innermost WithoutGil. Null while it runs Python.
/// With any other model, a thread's first use of this module's variables aborts if memory has run out.
[[gnu::tls_model("initial-exec")]] constinit thread_local PyThreadState* suspended = nullptr;
/// Whether this thread is in a NativeCall, is not suspended, and has not entered Python since.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool in_native_call = false;
/// How many threads are suspended or in such a call.
constinit std::atomic<int> threads_in_cpp{0};

struct Postponed {
  void (*release)(void*);
  void* context;
  Postponed* next;
};
constinit std::atomic<Postponed*> postponed{nullptr};

/// The module of the exception classes.
PyObject* errors = nullptr;
PyInterpreterState* interpreter = nullptr;

// Unlike PyGILState_Check, this is right after exit too.
bool holds_gil() noexcept {
  const PyThreadState* const running = running_thread_state();
  return running != nullptr && running == PyGILState_GetThisThreadState();
}

[[noreturn]] void sleep_for_ever() noexcept {
  for (;;) pause();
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
      if (armed) sleep_for_ever();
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

/// Returns what it was before.
bool set_in_native_call(bool inside) noexcept {
  if (inside != in_native_call) threads_in_cpp += inside ? 1 : -1;
  return std::exchange(in_native_call, inside);
}

/// Dropping any reference may run a finaliser, outside `or_sleep_for_ever`. If Python ends the thread there,
/// the unwinding meets a destructor, which calls std::terminate.
void trap_ended_threads() {
  static const pthread_t exiting = pthread_self();
  static const std::terminate_handler earlier = std::set_terminate([] {
    const bool is_ended = Py_IsInitialized() == 0 && !std::current_exception();
    if (is_ended && pthread_equal(pthread_self(), exiting) == 0) sleep_for_ever();
    earlier();
  });
}

void exit_without_destructors(int status, void* /*unused*/) {
  if (threads_in_cpp == 0) return;
  std::cout.flush();
  std::fflush(nullptr);
  _exit(status);
}

/// The libraries under a daemon thread's kernel are about to be destroyed. It may never return, though.
void wait_for_daemon_threads() {
  constexpr int patience_ms = 5000;
  for (int waited = 0; threads_in_cpp > 0 && waited < patience_ms; ++waited) usleep(1000);
  if (threads_in_cpp > 0) on_exit(exit_without_destructors, nullptr);  // The newest handler runs first.
}

/// The dispatcher stops a recursion of calls, but not one of backward passes or of other callbacks.
void check_stack() {
  static constinit thread_local std::optional<detail::ThreadStack> stack;
  if (!stack) stack = detail::ThreadStack::measure();
  if (stack->has_room(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)), 0)) return;
  detail::fail<DispatchError>(
      "Python kernels and formulas are nested deeper than this thread's stack of {} KiB has room for.\n"
      "  Look for one that leads back to itself, or raise threading.stack_size.",
      stack->bytes >> 10U);
}

/// An exception from Python, and the message that C++ sees of it.
struct Raised {
  void restore() const {
    PyObject* const object = exception.get();
    PyErr_Restore(PyObject_Type(object), Py_NewRef(object), PyException_GetTraceback(object));
  }

  SharedObject exception;
  std::string message;
};

/// The last interrupt that C++ code caught on this thread, and did not pass on. Only its own thread uses it.
std::optional<Raised>& lost_interrupt() {
  thread_local std::optional<Raised> lost;
  return lost;
}
/// Spares other threads the first use of that variable, which allocates.
constinit thread_local bool has_lost_interrupt = false;

std::optional<Raised> take_lost_interrupt() {
  if (!std::exchange(has_lost_interrupt, false)) return std::nullopt;
  return std::exchange(lost_interrupt(), std::nullopt);
}

/// Python runs this on the main thread, between two instructions.
int raise_lost_interrupt(void* /*unused*/) {
  const std::optional<Raised> lost = take_lost_interrupt();
  if (!lost) return 0;
  lost->restore();
  return -1;
}

/// What the copies of one Carried share.
struct Cargo {
  Cargo(nb::handle exception, const std::string& message)
      : raised{share(exception), message},
        is_owed(PyErr_GivenExceptionMatches(exception.ptr(), PyExc_Exception) == 0) {}
  Cargo(const Cargo&) = delete;
  Cargo& operator=(const Cargo&) = delete;
  ~Cargo() {
    if (!is_owed || Py_IsInitialized() == 0) return;
    lost_interrupt() = std::move(raised);
    has_lost_interrupt = true;
    Py_AddPendingCall(raise_lost_interrupt, nullptr);
  }

  Raised raised;
  bool is_owed;  ///< It is an interrupt, which is no error for C++ to handle, and has yet to reach Python.
};

/// A Python exception on its way through C++.
struct Carried {
  std::shared_ptr<Cargo> cargo;
};

template <class Base>
struct CarriedAs final : Base, Carried {  // NOLINT(misc-multiple-inheritance): it is caught as either.
  CarriedAs(const std::string& message, nb::handle raised)
      : Base(message), Carried{std::make_shared<Cargo>(raised, message)} {}
};

nb::object error_class(const char* name) { return nb::getattr(errors, name); }

template <class... Extra>
void raise_as(const char* name, const char* message, Extra... extra) {
  // C++ code, or a plugin in C, may have made this error of an interrupt.
  if (const std::optional<Raised> lost = take_lost_interrupt();
      lost && std::string_view(message).find(lost->message) != std::string_view::npos) {
    lost->restore();
    return;
  }
  const nb::object type = error_class(name);
  const nb::object exception = call_python(type, nb::make_tuple(decoded(message), extra...));
  PyErr_SetObject(type.ptr(), exception.ptr());
}

void translate() {
  try {
    throw;
  } catch (const Carried& carried) {
    carried.cargo->is_owed = false;
    carried.cargo->raised.restore();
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
    detail::free_spare_blocks();
    raise_as("OutOfMemoryError", "out of memory: opyard could not allocate what this call needs");
  } catch (const std::exception& error) {
    // Every backend's allocator starts its message with these words.
    raise_as(std::string_view(error.what()).starts_with("out of memory") ? "OutOfMemoryError" : "Error",
             error.what());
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

NativeCall::NativeCall() noexcept : was_in_call_(set_in_native_call(suspended == nullptr)) {}

NativeCall::~NativeCall() { set_in_native_call(was_in_call_); }

WithGil::WithGil() {
  check_stack();
  was_in_call_ = set_in_native_call(false);
  if (holds_gil()) return;
  if (suspended != nullptr) {
    resumed_ = true;
    resume();
    return;
  }
  if (Py_IsInitialized() == 0) throw DispatchError("this kernel is written in Python, which has exited");
  if (PyGILState_GetThisThreadState() != nullptr) {
    ensured_ = true;
    or_sleep_for_ever([&] { state_ = PyGILState_Ensure(); });
    return;
  }
  {
    // This takes a lock of Python's without the GIL, and a forked child needs that lock first of all.
    const DeferFork while_listing;
    own_state_ = PyThreadState_New(interpreter);
  }
  if (own_state_ == nullptr) throw std::bad_alloc();
  or_sleep_for_ever([&] { PyEval_RestoreThread(own_state_); });
}

WithGil::~WithGil() {
  set_in_native_call(was_in_call_);
  if (resumed_) suspend();
  if (ensured_) or_sleep_for_ever([&] { PyGILState_Release(state_); });
  if (own_state_ == nullptr) return;
  or_sleep_for_ever([&] { PyThreadState_Clear(own_state_); });
  PyThreadState_DeleteCurrent();
}

nb::object call_python(nb::handle function, const nb::tuple& args, nb::handle kwargs) {
  PyObject* result = nullptr;
  or_sleep_for_ever([&] { result = PyObject_Call(function.ptr(), args.ptr(), kwargs.ptr()); });
  return checked(result);
}

void throw_through_cpp(const nb::python_error& error) {
  const nb::handle raised = error.value();
  std::string message = type_name_of(raised);
  try {
    const nb::object text = call_python(nb::getattr(errors, "describe"), nb::make_tuple(raised));
    message = nb::borrow<nb::bytes>(text).c_str();
  } catch (const nb::python_error& second) {
    // With no memory or depth left for that call, the name has to do. An interrupt comes before the error.
    if (!second.matches(PyExc_Exception))
      throw CarriedAs<Error>(type_name_of(second.value()), second.value());
  }
  if (error.matches(error_class("ArgumentError"))) throw CarriedAs<ArgumentError>(message, raised);
  if (error.matches(error_class("LookupError"))) throw CarriedAs<LookupError>(message, raised);
  if (error.matches(error_class("DispatchError"))) throw CarriedAs<DispatchError>(message, raised);
  if (error.matches(error_class("GradientError"))) throw CarriedAs<GradientError>(message, raised);
  throw CarriedAs<Error>(message, raised);
}

bool handle_signals() {
  return in_python([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const nb::object main = nb::module_::import_("threading").attr("main_thread")();
    return nb::cast<unsigned long>(main.attr("ident")) == PyThread_get_thread_ident();
  });
}

void raise_current_exception() noexcept {
  if (!std::current_exception()) sleep_for_ever();  // Not a C++ exception: Python is ending this thread.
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

namespace {

/// As `os.fork`. After a plain fork, a kernel in Python could wait for ever for a thread that wanted the GIL.
pid_t fork_with_python() {
  const WithGil locked;
  PyOS_BeforeFork();
  const pid_t child = fork();
  const int cause = errno;
  child == 0 ? PyOS_AfterFork_Child() : PyOS_AfterFork_Parent();
  errno = cause;
  return child;
}

}  // namespace

void attach_to_interpreter() {
  detail::set_fork_function(fork_with_python);
  interpreter = PyInterpreterState_Get();
  errors = nb::module_::import_("opyard._errors").release().ptr();
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    if (!exception) sleep_for_ever();  // As in raise_current_exception.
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
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(trap_ended_threads));
  Py_AtExit(wait_for_daemon_threads);
  pthread_atfork(nullptr, nullptr, [] { threads_in_cpp = suspended != nullptr || in_native_call ? 1 : 0; });
}

}  // namespace opyard::python
