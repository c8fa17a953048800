// Built-in operators on tensors so small that the work is all overhead.

#include <opyard/opyard.h>

#include "benchmarks/timing.h"

namespace {

using benchmark::State;
using opyard::Tensor;

void add(State& state) {
  const Tensor x = opyard::ones({1});
  const Tensor y = opyard::ones({1});
  bench::time_results(state, [&] { return opyard::add(x, y); });
}
BENCHMARK(add);

void view(State& state) {
  const Tensor x = opyard::ones({6});
  bench::time_results(state, [&] { return opyard::view(x, {2, 3}); });
}
BENCHMARK(view);

}  // namespace
