// One binary on PyTorch's stable ABI, which both systems load.

#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/tensor.h>

namespace {

std::int64_t noop(const torch::stable::Tensor& /*x*/, const torch::stable::Tensor& /*y*/, std::int64_t n) {
  return n;
}

}  // namespace

STABLE_TORCH_LIBRARY(stable_bench, m) { m.def("noop(Tensor x, Tensor y, int n) -> int"); }
STABLE_TORCH_LIBRARY_IMPL(stable_bench, CPU, m) { m.impl("noop", TORCH_BOX(&noop)); }
