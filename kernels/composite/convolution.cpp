#include "kernels/composite/convolution.h"

#include <opyard/opyard.h>

#include "kernels/common/convolution_rules.h"
#include "kernels/common/refuse.h"

namespace opyard::kernels::composite {

Tensor conv2d(const Tensor& input, const Tensor& weight, OptionalTensor bias, IntList stride, IntList padding,
              IntList dilation, std::int64_t groups) {
  constexpr std::string_view op = "aten::conv2d";
  if (input.dim() != 3 && input.dim() != 4) {
    refuse(op, "'input' must have shape [batch, channels, height, width], with or without the batch, not {}",
           to_string(input.sizes()));
  }
  if (weight.dim() != 4)
    refuse(op, "'weight' must have 4 dimensions, but has shape {}", to_string(weight.sizes()));
  const Tensor batch = input.dim() == 4 ? input : opyard::unsqueeze(input, 0);
  // So that an error names the operator that was called.
  checked_convolution(op, batch, weight, bias, stride, padding, dilation, false, {0}, groups);
  const Tensor result =
      opyard::convolution(batch, weight, bias, stride, padding, dilation, false, {0, 0}, groups);
  return input.dim() == 4 ? result : opyard::squeeze(result, 0);
}

}  // namespace opyard::kernels::composite
