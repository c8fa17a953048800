// tvm-ffi has neither dispatch keys nor schemas, so only the boxed cases apply.

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/function.h>

#include "benchmarks/kernels_library.h"
#include "benchmarks/timing.h"

namespace {

namespace ffi = tvm::ffi;
using benchmark::State;

struct OneFloat {
  // NOLINTBEGIN(readability-identifier-naming): tvm-ffi calls these by name.
  static void AllocData(DLTensor* tensor) { tensor->data = new float(1); }
  static void FreeData(DLTensor* tensor) { delete static_cast<float*>(tensor->data); }
  // NOLINTEND(readability-identifier-naming)
};

ffi::Tensor one() {
  return ffi::Tensor::FromNDAlloc(OneFloat(), ffi::Shape{1}, {kDLFloat, 32, 1}, {kDLCPU, 0});
}

struct Inputs {
  ffi::Tensor x = one();
  ffi::Tensor y = one();
};

constexpr std::string_view name = "bench.noop";

void boxed(State& state) {
  bench::open_kernels();
  const Inputs in;
  const ffi::Function op = ffi::Function::GetGlobalRequired(name);
  bench::time_calls(state, [&](std::int64_t n) { return op(in.x, in.y, n).cast<std::int64_t>(); });
}
BENCHMARK(boxed);

void lookup(State& state) {
  bench::open_kernels();
  const Inputs in;
  bench::time_calls(state, [&](std::int64_t n) {
    return ffi::Function::GetGlobalRequired(name)(in.x, in.y, n).cast<std::int64_t>();
  });
}
BENCHMARK(lookup);

}  // namespace
