#include <opyard/opyard.h>

namespace ops = opyard;
using Indices = std::vector<std::optional<ops::Tensor>>;
static void* data_of(const ops::Tensor& tensor) { return tensor.raw_data(); }

#include "benchmarks/kernels/run.h"

int main(int argc, char** argv) { return bench::run_kernel_cases(argc, argv); }
