// C++ code on the other side of Python's kernels and arrays.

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

void drop_on_thread() {
  std::jthread([] { kept() = {}; }).join();
}

}  // namespace

OPYARD_LIBRARY(across, m) {
  m.def("caught(str name) -> str", caught);
  m.def("on_thread(str name, Tensor x) -> Tensor", [](std::string_view name, const Tensor& x) {
    return std::async(std::launch::async, [&] { return opyard::call(name, {x}).to<Tensor>(); }).get();
  });
  m.def("keep(Tensor x) -> ()", [](const Tensor& x) { kept() = x; });
  m.def("drop_on_thread() -> ()", drop_on_thread);
}

// A small call of an `aten` operator keeps the GIL.
OPYARD_LIBRARY(aten, m) { m.def("drop_on_thread() -> ()", drop_on_thread); }
