#include "kernels/composite/convolution.h"

#include <opyard/aten/ops/convolution.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/kernel/check.h>
#include <opyard/library.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/plans/convolution.h"

namespace opyard::kernels::composite {
namespace {

Tensor convolve(std::int64_t spatial_dims, const Tensor& input, const Tensor& weight, OptionalTensor bias,
                IntList stride, IntList padding, IntList dilation, std::int64_t groups) {
  const std::int64_t ndim = spatial_dims + 2;
  if (input.dim() != ndim - 1 && input.dim() != ndim) {
    OPYARD_FAIL("'input' must have shape [batch, channels, {}], with or without the batch, not {}",
                spatial_dims == 1 ? "length" : "height, width", input.sizes());
  }
  OPYARD_CHECK(weight.dim() == ndim, "'weight' must have {} dimensions, but has shape {}", ndim,
               weight.sizes());
  const Tensor batch = input.dim() == ndim ? input : opyard::unsqueeze(input, 0);
  // So that an error names the operator that was called.
  checked_convolution(batch, weight, bias, stride, padding, dilation, false, {0}, groups);
  const Tensor result = opyard::convolution(batch, weight, bias, stride, padding, dilation, false,
                                            Dims(spatial_dims, 0), groups);
  return input.dim() == ndim ? result : opyard::squeeze(result, 0);
}

}  // namespace

Tensor conv1d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups) {
  return convolve(1, input, weight, bias, stride, padding, dilation, groups);
}

Tensor conv2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups) {
  return convolve(2, input, weight, bias, stride, padding, dilation, groups);
}

}  // namespace opyard::kernels::composite
