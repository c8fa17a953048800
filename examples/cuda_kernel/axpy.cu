// A custom CUDA kernel in a plugin: a * x + y.

#include <opyard/cuda.h>
#include <opyard/kernel/check.h>
#include <opyard/opyard.h>

using opyard::Tensor;

namespace {

__global__ void axpy_kernel(float* out, const float* x, const float* y, float a, std::int64_t count) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = a * x[i] + y[i];
}

Tensor axpy(const Tensor& x, const Tensor& y, double a) {
  OPYARD_CHECK(x.sizes() == y.sizes() && x.device() == y.device(),
               "x and y must have one shape, on one device");
  const opyard::cuda::OperatorScope scope("cuda_demo::axpy", x.device());
  const Tensor xs = x.contiguous();
  const Tensor ys = y.contiguous();
  Tensor out = opyard::empty_like(xs);
  if (out.numel() == 0) return out;
  axpy_kernel<<<(out.numel() + 255) / 256, 256, 0, scope.stream()>>>(
      out.data<float>(), xs.data<float>(), ys.data<float>(), static_cast<float>(a), out.numel());
  opyard::cuda::check(cudaGetLastError());
  return out;
}

}  // namespace

OPYARD_LIBRARY(cuda_demo, m) { m.def("axpy(Tensor x, Tensor y, *, float a=1.0) -> Tensor"); }
OPYARD_LIBRARY_IMPL(cuda_demo, CUDA, m) { m.impl("axpy", axpy); }
