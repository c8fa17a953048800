#pragma once

// The timed loops. Every system runs in these same ones, and supplies only the call.

#include <chrono>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <unistd.h>

namespace bench {

/// The schema of the operator that every case calls or registers, after its name. Its kernel returns `n`.
inline constexpr const char* signature = "(Tensor x, Tensor y, int n) -> int";

inline void require(benchmark::State& state, bool condition, const char* complaint) {
  if (!condition) state.SkipWithError(complaint);
}

/// Times `call(n)`, which must return `n`.
template <class Call>
void time_calls(benchmark::State& state, Call call) {
  constexpr std::int64_t n = 42;
  std::int64_t result = 0;
  for ([[maybe_unused]] auto iteration : state) {
    result = call(n);
    // As DoNotOptimize, whose choice of memory or a register can make GCC lose the value.
    asm volatile("" : "+r"(result) : : "memory");
  }
  require(state, result == n, "the call did not return its argument");
}

/// Times `make()` with the destruction of what it returns.
template <class Make>
void time_results(benchmark::State& state, const Make& make) {
  for ([[maybe_unused]] auto iteration : state) {
    auto result = make();
    benchmark::DoNotOptimize(result);
  }
}

/// Runs a timed loop, and reports the iterations a second of all the case's threads together.
template <class Loop>
void count_iterations(benchmark::State& state, const Loop& loop) {
  // The loop starts and ends at a barrier, so threads that take turns on one core gain nothing.
  const auto start = std::chrono::steady_clock::now();
  loop();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  state.counters["rate"] = static_cast<double>(state.iterations()) / elapsed.count();
}

/// Likewise for `time_calls`.
template <class Call>
void count_calls(benchmark::State& state, Call call) {
  count_iterations(state, [&] { time_calls(state, call); });
}

inline double resident_bytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

struct Declaration {
  std::string name;
  std::string schema;
};

inline std::vector<Declaration> declarations(int count) {
  std::vector<Declaration> all;
  all.reserve(count);
  for (int i = 0; i < count; ++i) {
    const std::string name = "op" + std::to_string(i);
    all.push_back({name, name + signature});
  }
  return all;
}

/// Times `add(declaration)` for `count` new operators, and reports how much the resident memory grew.
/// The case must have one iteration and a process of its own.
template <class Add>
void time_growth(benchmark::State& state, int count, Add add) {
  const std::vector<Declaration> all = declarations(count);
  const double before = resident_bytes();
  for ([[maybe_unused]] auto iteration : state) {
    for (const Declaration& declaration : all) add(declaration);
  }
  state.counters["memory"] = resident_bytes() - before;
}

}  // namespace bench
