#include "kernels/derivatives/fft.h"

#include <vector>

#include <opyard/aten/ops/_fft_c2c.h>
#include <opyard/aten/ops/_fft_c2r.h>
#include <opyard/aten/ops/_fft_r2c.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/full.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/slice_backward.h>
#include <opyard/aten/ops/view.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::autograd {
namespace {

/// For each frequency of one side of the spectrum of `n` real points, `paired` if it stands for its mirror
/// image too, and otherwise 1. They broadcast along `dim` of `spectrum`.
Tensor frequency_weights(const Tensor& spectrum, std::int64_t dim, std::int64_t n, double paired) {
  const Tensor pairs =
      opyard::full({(n - 1) / 2}, paired, {.dtype = ScalarType::Float32, .device = spectrum.device()});
  std::vector<std::int64_t> sizes(spectrum.dim(), 1);
  sizes[dim < 0 ? dim + spectrum.dim() : dim] = n / 2 + 1;
  return opyard::view(opyard::constant_pad_nd(pairs, {1, 1 - n % 2}, 1), sizes);
}

}  // namespace

Tensor fft_r2c_gradient(const Tensor& grad, const Tensor& self, IntList dims, std::int64_t normalization) {
  const std::int64_t dim = dims.back();
  const std::int64_t n = self.size(dim);
  if (grad.size(dim) == n)
    return opyard::real(opyard::_fft_c2c(grad, dims, normalization, /*forward=*/false));
  return opyard::_fft_c2r(grad * frequency_weights(grad, dim, n, 0.5), dims, normalization, n);
}

Tensor fft_c2r_gradient(const Tensor& grad, const Tensor& self, IntList dims, std::int64_t normalization) {
  const std::int64_t dim = dims.back();
  const Tensor side = opyard::_fft_r2c(grad, dims, normalization, /*onesided=*/true) *
                      frequency_weights(grad, dim, grad.size(dim), 2);
  // The frequencies past those were not read.
  return side.size(dim) == self.size(dim)
             ? side
             : opyard::slice_backward(side, self.sizes(), dim, 0, side.size(dim), 1);
}

}  // namespace opyard::autograd
