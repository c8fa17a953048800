// C++ code on the other side of Python's kernels and arrays.

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include <opyard/library.h>

using opyard::Tensor;

namespace {

/// What a C++ caller sees of an operator's failure.
std::string caught(std::string_view name) {
  try {
    opyard::call(name);
  } catch (const opyard::ArgumentError& error) {
    return std::string("ArgumentError, ") + error.what();
  } catch (const opyard::Error& error) {
    return std::string("Error, ") + error.what();
  }
  return "nothing";
}

Tensor& kept() {
  static Tensor tensor;
  return tensor;
}

/// Runs until the process ends, and needs a static object all the while.
void run_for_ever(std::string_view started) {
  static constinit std::atomic<bool> is_destroyed{false};
  std::atexit([] {
    is_destroyed = true;
    sleep(30);
  });
  std::fputs("buffered", stdout);
  opyard::call(started);
  while (!is_destroyed) usleep(1000);
  std::abort();
}

void drop_on_thread() {
  std::jthread([] { kept() = {}; }).join();
}

}  // namespace

OPYARD_LIBRARY(across, m) {
  m.def("caught(str name) -> str", caught);
  m.def("on_thread(str name, Tensor x) -> Tensor", [](std::string_view name, const Tensor& x) {
    return std::async(std::launch::async, [&] { return opyard::call(name, {x}).to<Tensor>(); }).get();
  });
  m.def("reworded(str name) -> ()",
        [](std::string_view name) { throw opyard::Error("it failed: " + caught(name)); });
  m.def("keep(Tensor x) -> ()", [](const Tensor& x) { kept() = x; });
  m.def("drop_on_thread() -> ()", drop_on_thread);
  m.def("run_for_ever(str started) -> ()", run_for_ever);
}

// A small call of an `aten` operator keeps the GIL.
OPYARD_LIBRARY(aten, m) { m.def("drop_on_thread() -> ()", drop_on_thread); }
