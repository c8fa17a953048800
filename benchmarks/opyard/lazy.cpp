// A chain of eight element-wise operators on 16M elements, in eager mode and on the backend Lazy.

#include <opyard/opyard.h>

#include "benchmarks/timing.h"

namespace {

using benchmark::State;
using opyard::Tensor;

/// Each result is dropped as soon as the next is made, which is also the fastest way in eager mode.
Tensor chain(const Tensor& a, const Tensor& b) {
  Tensor x = a * b;
  x = x + 1;
  x = relu(x);
  x = x * 0.5;
  x = x - b;
  x = abs(x);
  x = sqrt(x);
  return x + a;
}

/// `finish` makes the whole result be computed and stored.
void time_chain(State& state, opyard::Device device, void (*finish)()) {
  const Tensor a = opyard::randn({1 << 24});
  const Tensor b = opyard::randn({1 << 24});
  const Tensor inputs[] = {a.to(device), b.to(device)};
  const auto compute = [&] {
    Tensor result = chain(inputs[0], inputs[1]);
    finish();
    return result;
  };
  bench::require(state, equal(compute().cpu(), chain(a, b)), "the result is not that of eager mode");
  compute();
  bench::time_results(state, compute);
}

void eager_chain(State& state) {
  time_chain(state, {}, [] {});
}
BENCHMARK(eager_chain)->UseRealTime();

void lazy_chain(State& state) {
  opyard::load_plugin("lazy");
  time_chain(state, opyard::Device("lazy"), [] { opyard::call("lazy::mark_step"); });
}
BENCHMARK(lazy_chain)->UseRealTime();

}  // namespace
