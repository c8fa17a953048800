#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/add.h>
#include <ATen/ops/ones.h>
#include <ATen/record_function.h>
#include <c10/core/InferenceMode.h>
#include <torch/library.h>

#include "benchmarks/kernels_library.h"
#include "benchmarks/timing.h"

namespace {

using benchmark::State;
using Noop = std::int64_t(const at::Tensor&, const at::Tensor&, std::int64_t);

/// Inference mode is PyTorch's shortest path: without it every call also visits autograd.
struct Inputs {
  c10::InferenceMode inference;
  at::Tensor x = at::ones({1});
  at::Tensor y = at::ones({1});
};

c10::OperatorHandle find(const char* name) {
  bench::open_kernels();
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "");
}

/// The stack is kept between calls, so that it is allocated once.
[[gnu::always_inline]] inline std::int64_t call_boxed(const c10::OperatorHandle& op, torch::jit::Stack& stack,
                                                      const Inputs& in, std::int64_t n) {
  torch::jit::push(stack, in.x, in.y, n);
  op.callBoxed(stack);
  const std::int64_t result = stack.back().toInt();
  stack.clear();
  return result;
}

void call_unboxed(State& state, const char* name) {
  const Inputs in;
  const auto op = find(name).typed<Noop>();
  bench::time_calls(state, [&](std::int64_t n) { return op.call(in.x, in.y, n); });
}

void unboxed(State& state) { call_unboxed(state, "bench::noop"); }
BENCHMARK(unboxed);

void function(State& state) { call_unboxed(state, "bench::function"); }
BENCHMARK(function);

void through_layer(State& state, const char* name) {
  bench::open_kernels();  // Making the inputs already needs the layer's fallback.
  const c10::impl::IncludeDispatchKeyGuard layer(c10::DispatchKey::TESTING_ONLY_GenericMode);
  call_unboxed(state, name);
  bench::require(state, *bench::exported<bool>("layer_ran"), "the layer was passed over");
}

void redispatch(State& state) { through_layer(state, "bench::layered"); }
BENCHMARK(redispatch);

void fallback(State& state) { through_layer(state, "bench::noop"); }
BENCHMARK(fallback);

/// The hook that PyTorch's profiler is built on, with the inputs, and with an observer that only counts.
void profiled(State& state) {
  static std::int64_t observed = 0;
  const auto count = [](const at::RecordFunction&) -> std::unique_ptr<at::ObserverContext> {
    ++observed;
    return nullptr;
  };
  observed = 0;
  const at::CallbackHandle observer =
      at::addGlobalCallback(at::RecordFunctionCallback(count).needsInputs(true));
  call_unboxed(state, "bench::noop");
  at::removeCallback(observer);
  bench::require(state, observed >= state.iterations(), "the observer missed calls");
}
BENCHMARK(profiled);

void boxed(State& state) {
  const Inputs in;
  const c10::OperatorHandle op = find("bench::noop");
  torch::jit::Stack stack;
  bench::time_calls(state, [&](std::int64_t n) { return call_boxed(op, stack, in, n); });
}
BENCHMARK(boxed);

void stable(State& state) {
  const Inputs in;
  bench::open_library(STABLE_KERNELS);
  const c10::OperatorHandle op = find("stable_bench::noop");
  torch::jit::Stack stack;
  bench::time_calls(state, [&](std::int64_t n) { return call_boxed(op, stack, in, n); });
}
BENCHMARK(stable);

void stable_typed(State& state) {
  bench::open_library(STABLE_KERNELS);
  call_unboxed(state, "stable_bench::noop");
}
BENCHMARK(stable_typed);

void lookup(State& state) {
  const Inputs in;
  const c10::OperatorName name = find("bench::noop").operator_name();
  torch::jit::Stack stack;
  bench::time_calls(state, [&](std::int64_t n) {
    return call_boxed(c10::Dispatcher::singleton().findSchema(name).value(), stack, in, n);
  });
}
BENCHMARK(lookup);

// Outside inference mode a call also visits autograd, and a view keeps a link to its base, as opyard's does.
void add_default(State& state) {
  const at::Tensor x = at::ones({1});
  const at::Tensor y = at::ones({1});
  bench::time_results(state, [&] { return at::add(x, y); });
}
BENCHMARK(add_default);

void view_default(State& state) {
  const at::Tensor x = at::ones({6});
  bench::time_results(state, [&] { return x.view({2, 3}); });
}
BENCHMARK(view_default);

void add(State& state) {
  const c10::InferenceMode inference;
  add_default(state);
}
BENCHMARK(add);

void view(State& state) {
  const c10::InferenceMode inference;
  view_default(state);
}
BENCHMARK(view);

void throughput(State& state) {
  const c10::InferenceMode inference;
  static const at::Tensor x = at::ones({1});
  static const at::Tensor y = at::ones({1});
  const auto op = find("bench::noop").typed<Noop>();
  bench::count_calls(state, [&](std::int64_t n) { return op.call(x, y, n); });
}
BENCHMARK(throughput)->Name("one_thread")->UseRealTime();
BENCHMARK(throughput)->Name("two_threads")->UseRealTime()->Threads(2);

std::int64_t noop(const at::Tensor&, const at::Tensor&, std::int64_t n) { return n; }

torch::Library scratch_library() {
  return {torch::Library::FRAGMENT, "scratch", std::nullopt, __FILE__, __LINE__};
}

void add_operator(torch::Library& library, const bench::Declaration& declaration) {
  library.def(declaration.schema.c_str());
  library.impl(declaration.name.c_str(), c10::DispatchKey::CPU, TORCH_FN(noop));
}

void registration(State& state) {
  const bench::Declaration declaration = bench::declarations(1).front();
  bench::time_results(state, [&] {
    torch::Library library = scratch_library();
    add_operator(library, declaration);
    return library;
  });
}
BENCHMARK(registration);

template <int Count>
void growth(State& state) {
  torch::Library library = scratch_library();
  bench::time_growth(state, Count, [&](const bench::Declaration& next) { add_operator(library, next); });
}
BENCHMARK(growth<10'000>)->Name("operators_10k")->Iterations(1);
BENCHMARK(growth<100'000>)->Name("operators_100k")->Iterations(1);

}  // namespace
