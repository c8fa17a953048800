// The kernels of the sparse and quantized plugins.

#include <opyard/opyard.h>

namespace ops = opyard;
static void* data_of(const ops::Tensor& tensor) { return tensor.raw_data(); }

#include "benchmarks/layout_cases.h"

namespace {

using benchmark::State;
using opyard::call;
using opyard::Tensor;
using opyard::Value;

void sparse_mm(State& state) {
  opyard::load_plugin("sparse");
  static const auto left = call("aten::to_sparse", {bench::sparse_mm_left()}).to<Tensor>();
  static const Tensor right = bench::sparse_mm_right();
  bench::time_results(state, [&] { return opyard::mm(left, right); });
}
BENCHMARK(sparse_mm)->UseRealTime();

void float_linear(State& state) {
  static const bench::LinearInputs in;
  bench::time_results(state, [&] { return opyard::linear(in.x, in.weight, in.bias); });
}
BENCHMARK(float_linear)->UseRealTime();

void quantized_linear(State& state) {
  opyard::load_plugin("quantized");
  static const bench::LinearInputs in;
  const Value x = call("aten::quantize_per_tensor", {in.x, in.scale, 128, "uint8"});
  const Value weight = call("aten::quantize_per_tensor", {in.weight, in.scale, 0, "int8"});
  const Value packed = call("quantized::linear_prepack", {weight, in.bias});
  bench::time_results(state, [&] { return call("quantized::linear", {x, packed, in.result_scale, 128}); });
}
BENCHMARK(quantized_linear)->UseRealTime();

}  // namespace
