#pragma once

// The backward operators, for every backend. They call only operators that have derivatives, and write to
// nothing, so that they can be differentiated in turn.

#include <cstdint>
#include <string_view>
#include <vector>

#include <opyard/value/scalar.h>

#include "kernels/plans/image_maps.h"
#include "kernels/plans/norms.h"

namespace opyard::kernels {
namespace composite {

Tensor gelu_backward(const Tensor& grad_output, const Tensor& self, std::string_view approximate);
Tensor silu_backward(const Tensor& grad_output, const Tensor& self);
Tensor hardtanh_backward(const Tensor& grad_output, const Tensor& self, Scalar min_val, Scalar max_val);
Tensor hardsigmoid_backward(const Tensor& grad_output, const Tensor& self);
Tensor hardswish_backward(const Tensor& grad_output, const Tensor& self);
Tensor softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                        ScalarType input_dtype);
Tensor log_softmax_backward(const Tensor& grad_output, const Tensor& output, std::int64_t dim,
                            ScalarType input_dtype);

NormGradients layer_norm_backward(const Tensor& grad_out, const Tensor& input, IntList normalized_shape,
                                  const Tensor& mean, const Tensor& rstd, OptionalTensor weight,
                                  OptionalTensor bias, const std::vector<bool>& output_mask);
NormGradients batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                  OptionalTensor running_mean, OptionalTensor running_var,
                                  OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                  double eps, const std::vector<bool>& output_mask);
NormGradients group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                  const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                  std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                  const std::vector<bool>& output_mask);

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& self, IntList kernel_size, IntList stride,
                           IntList padding, IntList dilation, bool ceil_mode, const Tensor& indices);
Tensor image_adjoint(const Tensor& grad_output, const ImageMap& map);

Tensor embedding_backward(const Tensor& grad_output, const Tensor& indices, std::int64_t num_weights,
                          std::int64_t padding_idx, bool scale_grad_by_freq);
Tensor select_backward(const Tensor& grad_output, IntList input_sizes, std::int64_t dim, std::int64_t index);
Tensor slice_backward(const Tensor& grad_output, IntList input_sizes, std::int64_t dim, std::int64_t start,
                      std::int64_t end, std::int64_t step);

}  // namespace composite

using CompositeAdjoints = Adjoints<composite::image_adjoint>;

}  // namespace opyard::kernels
