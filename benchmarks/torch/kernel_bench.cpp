#include <ATen/ATen.h>

namespace ops = at;
using Indices = c10::List<std::optional<ops::Tensor>>;
static void* data_of(const ops::Tensor& tensor) { return tensor.data_ptr(); }

#include "benchmarks/kernels/run.h"

int main(int argc, char** argv) {
  const c10::InferenceMode no_autograd;
  return bench::run_kernel_cases(argc, argv);
}
