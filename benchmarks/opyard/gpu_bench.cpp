#include <opyard/opyard.h>

namespace ops = opyard;
constexpr auto float32 = ops::ScalarType::Float32;
constexpr auto bfloat16 = ops::ScalarType::BFloat16;

static ops::TensorOptions options_for(const std::string& device, ops::ScalarType dtype) {
  return {.dtype = dtype, .device = ops::Device(device)};
}
static double number_in(const ops::Tensor& tensor) { return tensor.item().to_double(); }

#include "benchmarks/gpu/cases.h"

int main(int argc, char** argv) { return bench::run_gpu_cases(argc, argv); }
