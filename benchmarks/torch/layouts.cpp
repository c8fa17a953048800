#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

namespace ops = at;
static void* data_of(const ops::Tensor& tensor) { return tensor.data_ptr(); }

#include "benchmarks/layout_cases.h"

namespace {

void sparse_mm(benchmark::State& state) {
  const c10::InferenceMode no_autograd;
  static const at::Tensor left = bench::sparse_mm_left().to_sparse();
  static const at::Tensor right = bench::sparse_mm_right();
  bench::time_results(state, [&] { return at::mm(left, right); });
}
BENCHMARK(sparse_mm)->UseRealTime();

}  // namespace
