// A program with a backend and an operator of its own, which links opyard::layers and no built-in operator.
// It profiles, checks and traces its calls, and prints what came of that and which libraries it has mapped.

#include <cstring>
#include <fstream>
#include <iostream>

#include <opyard/layers/contracts.h>
#include <opyard/layers/profiler.h>
#include <opyard/layers/tracer.h>
#include <opyard/library.h>
#include <opyard/tensor/backend.h>

using opyard::Device;
using opyard::Tensor;

namespace {

class Abacus final : public opyard::Backend {
 public:
  void* allocate(std::size_t bytes, Device /*device*/) override { return operator new(bytes); }
  void deallocate(void* data, std::size_t /*bytes*/, Device /*device*/) noexcept override {
    operator delete(data);
  }
  void copy(void* to, Device /*to_device*/, const void* from, Device /*from_device*/,
            std::size_t bytes) override {
    std::memmove(to, from, bytes);
  }
};

Tensor twice(const Tensor& x) {
  Tensor result = opyard::make_tensor({}, x.dtype(), x.device());
  *result.data<float>() = 2 * *x.data<float>();
  return result;
}

}  // namespace

OPYARD_LIBRARY(abacus, m) {
  m.backend("Abacus", opyard::make_ref<Abacus>());
  m.def("twice(Tensor x) -> Tensor");
}

OPYARD_LIBRARY_IMPL(abacus, Abacus, m) { m.impl("twice", twice); }

int main() {
  const auto op = opyard::find_operator("abacus::twice").typed<Tensor(const Tensor&)>();
  const Tensor x = opyard::make_tensor({}, opyard::ScalarType::Float32, Device("abacus"));
  *x.data<float>() = 3;

  opyard::Profiler profiler;
  op(op(x));
  const opyard::Profile profile = profiler.stop();
  for (const opyard::ProfileRow& row : profile.rows())
    std::cout << row.op << " on " << row.key << ": " << row.calls << '\n';

  const opyard::CheckContracts checked;
  const opyard::Graph graph = opyard::trace({x}, [&](opyard::TensorList inputs) { return op(inputs[0]); });
  std::cout << "replay: " << *graph.run({op(x)})[0].data<float>() << '\n';

  std::cout << std::ifstream("/proc/self/maps").rdbuf();
}
