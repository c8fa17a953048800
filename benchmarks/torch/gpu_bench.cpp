#include <ATen/ATen.h>

namespace ops = at;
constexpr auto float32 = ops::kFloat;
constexpr auto bfloat16 = ops::kBFloat16;

static ops::TensorOptions options_for(const std::string& device, ops::ScalarType dtype) {
  return ops::TensorOptions(dtype).device(ops::Device(device));
}
static double number_in(const ops::Tensor& tensor) { return tensor.item<double>(); }

#include "benchmarks/gpu/cases.h"

int main(int argc, char** argv) {
  const c10::InferenceMode no_autograd;
  at::globalContext().setAllowTF32CuDNN(false);  // As in opyard. For matrices that is PyTorch's default too.
  return bench::run_gpu_cases(argc, argv);
}
