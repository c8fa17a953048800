#include "kernels/composite/norms.h"

#include <tuple>

#include <opyard/aten/functions.h>

#include "kernels/common/refuse.h"

namespace opyard::kernels::composite {

Tensor layer_norm(const Tensor& input, IntList normalized_shape, OptionalTensor weight, OptionalTensor bias,
                  double eps, bool /*cudnn_enable*/) {
  return std::get<0>(opyard::native_layer_norm(input, normalized_shape, weight, bias, eps));
}

Tensor batch_norm(const Tensor& input, OptionalTensor weight, OptionalTensor bias,
                  OptionalTensor running_mean, OptionalTensor running_var, bool training, double momentum,
                  double eps, bool /*cudnn_enabled*/) {
  // An empty batch has no statistics, and leaves the running ones alone.
  if (input.numel() == 0) return opyard::clone(input);
  if (!running_mean || !running_var) {
    if (running_mean || running_var || !training) {
      refuse("aten::batch_norm", "give both 'running_mean' and 'running_var' or, in training, neither");
    }
    return std::get<0>(opyard::_native_batch_norm_legit(input, weight, bias, training, momentum, eps));
  }
  if (training) {
    return std::get<0>(opyard::_native_batch_norm_legit(input, weight, bias, *running_mean, *running_var,
                                                        training, momentum, eps));
  }
  return std::get<0>(opyard::_native_batch_norm_legit_no_training(input, weight, bias, *running_mean,
                                                                  *running_var, momentum, eps));
}

}  // namespace opyard::kernels::composite
