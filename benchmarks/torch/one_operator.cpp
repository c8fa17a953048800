#include <ATen/core/Tensor.h>
#include <torch/library.h>

namespace {

std::int64_t noop(const at::Tensor&, const at::Tensor&, std::int64_t n) { return n; }

}  // namespace

TORCH_LIBRARY(one, m) { m.def("noop(Tensor x, Tensor y, int n) -> int"); }
TORCH_LIBRARY_IMPL(one, CPU, m) { m.impl("noop", TORCH_FN(noop)); }
