// The read side: what a call costs.

#include <cmath>
#include <filesystem>

#include <opyard/choices.h>
#include <opyard/layers/profiler.h>
#include <opyard/library.h>
#include <opyard/registry/choice.h>

#include "benchmarks/kernels_library.h"
#include "benchmarks/timing.h"

namespace {

using benchmark::State;
using opyard::Tensor;
using Noop = std::int64_t(const Tensor&, const Tensor&, std::int64_t);

struct Inputs {
  Tensor x = opyard::make_tensor({1});
  Tensor y = opyard::make_tensor({1});
};

opyard::Operator find(const char* name) {
  opyard::load_plugin(KERNELS);
  return opyard::find_operator(name);
}

Noop* bare_kernel(const char* name) {
  opyard::load_plugin(KERNELS);
  return bench::exported<Noop>(name);
}

[[gnu::always_inline]] inline std::int64_t call_boxed(opyard::Operator op, const Inputs& in, std::int64_t n) {
  const opyard::ValueView args[] = {in.x, in.y, n};
  opyard::Value results[1];
  op.call_boxed(args, results);
  return results[0].to<std::int64_t>();
}

void call_bare(State& state, const char* name) {
  const Inputs in;
  Noop* const function = bare_kernel(name);
  bench::time_calls(state, [&](std::int64_t n) { return function(in.x, in.y, n); });
}

void indirect(State& state) { call_bare(state, "noop_function"); }
BENCHMARK(indirect);

void indirect_twice(State& state) { call_bare(state, "layer_function"); }
BENCHMARK(indirect_twice);

void call_unboxed(State& state, const char* name) {
  const Inputs in;
  const auto op = find(name).typed<Noop>();
  bench::time_calls(state, [&](std::int64_t n) { return op(in.x, in.y, n); });
}

void unboxed(State& state) { call_unboxed(state, "bench::noop"); }
BENCHMARK(unboxed);

void function(State& state) { call_unboxed(state, "bench::function"); }
BENCHMARK(function);

void through_layer(State& state, const char* name) {
  opyard::load_plugin(KERNELS);
  const opyard::IncludeKeys layer(opyard::key("Bench"));
  call_unboxed(state, name);
  bench::require(state, *bench::exported<bool>("layer_ran"), "the layer was passed over");
}

void redispatch(State& state) { through_layer(state, "bench::layered"); }
BENCHMARK(redispatch);

void fallback(State& state) { through_layer(state, "bench::noop"); }
BENCHMARK(fallback);

void next(State& state) {
  call_unboxed(state, "bench::wrapped");
  bench::require(state, *bench::exported<bool>("layer_ran"), "the override was passed over");
}
BENCHMARK(next);

void profiled(State& state) {
  // With room for every call in the trace, since one that is dropped costs less.
  opyard::Profiler profiler({.max_events = static_cast<std::size_t>(state.max_iterations)});
  call_unboxed(state, "bench::noop");
  const opyard::Profile profile = profiler.stop();
  bench::require(state, profile.rows().at(0).calls == state.iterations() && profile.dropped_events() == 0,
                 "the profiler missed calls");
}
BENCHMARK(profiled);

void time_boxed(State& state, const char* name) {
  const Inputs in;
  const opyard::Operator op = find(name);
  bench::time_calls(state,
                    [&](std::int64_t n) __attribute__((always_inline)) { return call_boxed(op, in, n); });
}

void boxed(State& state) { time_boxed(state, "bench::noop"); }
BENCHMARK(boxed);

/// An operator with two kernels, of which saved choices give "small" the matrices up to 48 by 48.
class TwoKernels {
 public:
  TwoKernels() {
    library_.def(std::string("two") + bench::signature);
    library_.impl("two", [](const Tensor&, const Tensor&, std::int64_t n) { return n; }, {.name = "small"});
    library_.impl("two", [](const Tensor&, const Tensor&, std::int64_t n) { return n; }, {.name = "large"});
    std::vector<opyard::KernelChoice> choices;
    for (const std::int64_t size : {1, 4, 16, 32, 48, 52, 64, 128, 512}) {
      const opyard::KernelChoice::Operand matrix{opyard::ScalarType::Float32, {size, size}};
      choices.push_back({"choice::two", "CPU", {matrix, matrix}, size <= 48 ? "small" : "large"});
    }
    const auto path =
        std::filesystem::temp_directory_path() / ("choices-" + std::to_string(getpid()) + ".json");
    opyard::save_choices(path, choices);
    opyard::load_choices(path);
    std::filesystem::remove(path);
    // None of these was measured, and the winner keeps changing.
    for (std::size_t i = 0; i < shapes; ++i) {
      const Tensor x = opyard::make_tensor({side(i / 8), side(i % 8)});
      inputs_.push_back({x, x});
    }
  }

  const Inputs& inputs(std::size_t call) const { return inputs_[call % shapes]; }

 private:
  static constexpr std::size_t shapes = 64;

  static std::int64_t side(std::size_t step) { return std::llround(5 * std::pow(1.8, step)); }

  opyard::Library library_{"choice", opyard::key("CPU")};
  std::vector<Inputs> inputs_;
};

const TwoKernels& two_kernels() {
  static const TwoKernels kernels;
  return kernels;
}

void picked(State& state) {
  two_kernels();
  const opyard::UseKernel use(opyard::find_operator("choice::two"), "small");
  call_unboxed(state, "choice::two");
}
BENCHMARK(picked);

void chosen(State& state) {
  const TwoKernels& kernels = two_kernels();
  const auto op = opyard::find_operator("choice::two").typed<Noop>();
  bench::time_calls(state, [&, call = std::size_t{0}](std::int64_t n) mutable {
    const Inputs& in = kernels.inputs(call++);
    return op(in.x, in.y, n);
  });
}
BENCHMARK(chosen);

void chosen_boxed(State& state) {
  const TwoKernels& kernels = two_kernels();
  const opyard::Operator op = opyard::find_operator("choice::two");
  bench::time_calls(state, [&, call = std::size_t{0}](std::int64_t n) mutable {
    return call_boxed(op, kernels.inputs(call++), n);
  });
}
BENCHMARK(chosen_boxed);

void c_plugin(State& state) {
  opyard::load_plugin(C_KERNELS);
  time_boxed(state, "c_bench::noop");
}
BENCHMARK(c_plugin);

#ifdef STABLE_KERNELS  // It takes PyTorch's headers to build.
void stable(State& state) {
  opyard::load_plugin(STABLE_KERNELS);
  time_boxed(state, "stable_bench::noop");
}
BENCHMARK(stable);

void stable_typed(State& state) {
  opyard::load_plugin(STABLE_KERNELS);
  call_unboxed(state, "stable_bench::noop");
}
BENCHMARK(stable_typed);
#endif

void lookup(State& state) {
  const Inputs in;
  const std::string name(find("bench::noop").name());
  bench::time_calls(state, [&](std::int64_t n) { return call_boxed(opyard::find_operator(name), in, n); });
}
BENCHMARK(lookup);

void throughput(State& state) {
  static const Inputs in;
  const auto op = find("bench::noop").typed<Noop>();
  bench::count_calls(state, [&](std::int64_t n) { return op(in.x, in.y, n); });
}
BENCHMARK(throughput)->Name("one_thread")->UseRealTime();
BENCHMARK(throughput)->Name("two_threads")->UseRealTime()->Threads(2);

/// How well the machine itself scales: two virtual CPUs may be one core.
void bare_throughput(State& state) {
  static const Inputs in;
  Noop* const function = bare_kernel("noop_function");
  bench::count_calls(state, [&](std::int64_t n) { return function(in.x, in.y, n); });
}
BENCHMARK(bare_throughput)->Name("bare_one_thread")->UseRealTime();
BENCHMARK(bare_throughput)->Name("bare_two_threads")->UseRealTime()->Threads(2);

}  // namespace
