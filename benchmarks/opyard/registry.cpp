// The write side: what a change to the registry costs.

#include <cstring>
#include <new>

#include <opyard/library.h>

#include "benchmarks/timing.h"

namespace {

using benchmark::State;
using opyard::Tensor;

std::int64_t noop(const Tensor&, const Tensor&, std::int64_t n) { return n; }

void add_operator(opyard::Library& library, const bench::Declaration& declaration) {
  library.def(declaration.schema);
  library.impl(declaration.name, opyard::key("CPU"), noop);
}

/// The built-in operators register at the first use of the registry, which no case means to time.
void start_registry() { opyard::find_overloads("aten::add"); }

void registration(State& state) {
  start_registry();
  const bench::Declaration declaration = bench::declarations(1).front();
  bench::time_results(state, [&] {
    opyard::Library library("scratch");
    add_operator(library, declaration);
    return library;
  });
}
BENCHMARK(registration);

template <int Count>
void growth(State& state) {
  start_registry();
  opyard::Library library("scratch");
  bench::time_growth(state, Count, [&](const bench::Declaration& next) { add_operator(library, next); });
}
BENCHMARK(growth<10'000>)->Name("operators_10k")->Iterations(1);
BENCHMARK(growth<100'000>)->Name("operators_100k")->Iterations(1);

void load(State& state) {
  start_registry();
  bench::time_results(state, [] { return opyard::load_plugin(ONE_OPERATOR); });
  bench::require(state, !opyard::find_overloads("one::noop").empty(), "the plugin defined no operator");
}
BENCHMARK(load)->Iterations(1);

struct HostMemory final : opyard::Backend {
  void* allocate(std::size_t bytes, opyard::Device) override { return ::operator new(bytes); }
  void deallocate(void* data, std::size_t, opyard::Device) noexcept override { ::operator delete(data); }
  void copy(void* to, opyard::Device, const void* from, opyard::Device, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
};

void backend(State& state) {
  opyard::Library operators("scratch", opyard::key("CompositeExplicitAutograd"));
  for (const bench::Declaration& declaration : bench::declarations(4'000)) {
    add_operator(operators, declaration);
    operators.impl(declaration.name, noop);
  }
  opyard::Library library("_");
  bench::time_results(state, [&] { return library.backend("Sim", opyard::make_ref<HostMemory>()); });

  const Tensor x = opyard::make_tensor({1}, opyard::ScalarType::Float32, opyard::Device("sim"));
  bench::require(state, opyard::call("scratch::op3999", {x, x, 7}).to<std::int64_t>() == 7,
                 "the composite kernels do not serve the backend");
}
BENCHMARK(backend)->Iterations(1);

}  // namespace
