// Links libopyard alone, and prints which of two kernels a call runs.

#include <iostream>

#include <opyard/library.h>

OPYARD_LIBRARY(t, m) {
  m.def("f(Tensor x) -> str");
  for (const char* name : {"small", "large"})
    m.impl("f", opyard::key("CPU"), [name](opyard::BoxedCall& call) { call.add_result(std::string(name)); },
           {.name = name});
}

int main() {
  try {
    std::cout << opyard::call("t::f", {opyard::make_tensor({2})}).to<std::string>();
  } catch (const opyard::Error& error) {
    std::cerr << error.what();
    return 1;
  }
}
