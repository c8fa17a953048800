#pragma once

// A kernel's cases are written once for every system. Before it includes them, a system's program names its
// namespace `ops`, and defines `void* data_of(const ops::Tensor&)`.

#include <cmath>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>

#include "benchmarks/timing.h"

namespace bench {

using Shape = std::vector<std::int64_t>;
using Kernel = std::function<ops::Tensor()>;

/// float32 numbers from -3 to 3, the same in every system.
inline ops::Tensor input(const Shape& shape, unsigned seed = 1) {
  ops::Tensor tensor = ops::empty(shape);
  auto* const data = static_cast<float*>(data_of(tensor));
  std::minstd_rand random(seed);
  for (std::int64_t i = 0; i < tensor.numel(); ++i) data[i] = static_cast<float>(random()) * 0x1p-31F * 6 - 3;
  return tensor;
}

/// A number by which the results of two systems are compared. It depends on the order of the elements.
inline double checksum_of(const ops::Tensor& result) {
  const ops::Tensor dense = result.contiguous();
  const auto* const data = static_cast<const float*>(data_of(dense));
  double total = 0;
  for (std::int64_t i = 0; i < dense.numel(); ++i)
    total += std::abs(data[i]) * static_cast<double>(1 + i % 7);
  return total;
}

/// The inputs of the case that is running. Google Benchmark enters a case several times.
struct Prepared {
  std::string name;
  Kernel kernel;
  double checksum = 0;
};

/// Adds the case `family/variant`. `elements` counts its largest input or result. `prepare` makes the
/// inputs, and returns the call to time, which gives a float32 tensor.
inline void add_case(const std::string& family, const std::string& variant, std::int64_t elements,
                     const std::function<Kernel()>& prepare) {
  const std::string name = family + '/' + variant;
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    static Prepared prepared;
    if (prepared.name != name) {
      prepared = {name, prepare()};
      prepared.checksum = checksum_of(prepared.kernel());
    }
    time_results(state, prepared.kernel);
    state.counters["elements"] = static_cast<double>(elements);
    state.counters["checksum"] = prepared.checksum;
  })->UseRealTime();
}

/// "256x256"
inline std::string text_of(const Shape& shape) {
  std::string text;
  for (const std::int64_t size : shape) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text;
}

/// Adds a case for each shape.
inline void add_cases_of(const std::string& family, const std::vector<Shape>& shapes,
                         Kernel (*prepare)(const Shape&)) {
  for (const Shape& shape : shapes) {
    std::int64_t elements = 1;
    for (const std::int64_t size : shape) elements *= size;
    add_case(family, text_of(shape), elements, [=] { return prepare(shape); });
  }
}

/// The sides of the square matrices of 1, 1K, 64K, 1M and 16M elements.
inline constexpr std::int64_t sides[] = {1, 32, 256, 1024, 4096};

/// Adds a case for each of those matrices.
inline void add_square_cases(const std::string& family, Kernel (*prepare)(std::int64_t side)) {
  for (const std::int64_t side : sides) {
    add_case(family, text_of({side, side}), side * side, [=] { return prepare(side); });
  }
}

}  // namespace bench
