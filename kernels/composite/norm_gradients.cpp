#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/rsqrt.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/ops/arithmetic.h>
#include <opyard/tensor/memory.h>

#include "kernels/composite/gradients.h"
#include "kernels/composite/precision.h"

namespace opyard::kernels::composite {
namespace {

/// The dimensions along which a tensor of this shape is broadcast.
Dims broadcast_dims(IntList sizes) {
  Dims dims;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] == 1) dims.push_back(static_cast<std::int64_t>(dim));
  }
  return dims;
}

/// `are_own` says whether the statistics are those of `input`, and so move with it.
NormGradients gradients(const NormBackward& norm, const Tensor& grad_out, const Tensor& input,
                        const Tensor& mean, const Tensor& rstd, OptionalTensor weight, bool are_own,
                        const std::vector<bool>& output_mask) {
  const auto seen = [](const Tensor& tensor, IntList sizes) {
    return opyard::reshape(widened(tensor), sizes);
  };
  const Tensor gradient = seen(grad_out, norm.sizes);
  const Tensor scale = seen(rstd, norm.statistics);
  // Half of a distance from the mean cannot overflow.
  const Tensor normalized =
      opyard::add(seen(mean, norm.statistics) * -0.5, seen(input, norm.sizes), 0.5) * (scale * 2);

  const auto result = [&](bool is_wanted, IntList sizes, ScalarType dtype, const auto& compute) {
    if (!is_wanted) return make_tensor({0}, dtype, input.device());
    return packed(compute(), sizes, dtype);
  };
  const auto of_input = [&] {
    const Tensor weighted = weight ? gradient * seen(*weight, norm.parameters) : gradient;
    if (!are_own) return weighted * scale;
    const Dims dims = broadcast_dims(norm.statistics);
    const auto average = [&](const Tensor& terms) { return opyard::mean(terms, dims, /*keepdim=*/true); };
    return (weighted - average(weighted) - normalized * average(weighted * normalized)) * scale;
  };
  const Dims shared = broadcast_dims(norm.parameters);
  const Tensor in_rows = result(output_mask[0], input.sizes(), input.dtype(), of_input);
  return {output_mask[0] ? opyard::contiguous(in_rows, norm.format) : in_rows,
          result(output_mask[1], norm.weight_sizes, norm.weight_dtype,
                 [&] { return opyard::sum(gradient * normalized, shared); }),
          result(output_mask[2], norm.weight_sizes, norm.weight_dtype,
                 [&] { return opyard::sum(gradient, shared); })};
}

}  // namespace

NormGradients layer_norm_backward(const Tensor& grad_out, const Tensor& input, IntList normalized_shape,
                                  const Tensor& mean, const Tensor& rstd, OptionalTensor weight,
                                  OptionalTensor bias, const std::vector<bool>& output_mask) {
  const NormBackward norm =
      checked_layer_norm_backward(grad_out, input, normalized_shape, mean, rstd, weight, bias, output_mask);
  return gradients(norm, grad_out, input, mean, rstd, weight, true, output_mask);
}

NormGradients batch_norm_backward(const Tensor& grad_out, const Tensor& input, OptionalTensor weight,
                                  OptionalTensor running_mean, OptionalTensor running_var,
                                  OptionalTensor save_mean, OptionalTensor save_invstd, bool train,
                                  double eps, const std::vector<bool>& output_mask) {
  const NormBackward norm = checked_batch_norm_backward(grad_out, input, weight, running_mean, running_var,
                                                        save_mean, save_invstd, train, output_mask);
  const Tensor rstd = train ? *save_invstd : opyard::rsqrt(widened(*running_var) + eps);
  return gradients(norm, grad_out, input, train ? *save_mean : *running_mean, rstd, weight, train,
                   output_mask);
}

NormGradients group_norm_backward(const Tensor& grad_out, const Tensor& input, const Tensor& mean,
                                  const Tensor& rstd, OptionalTensor weight, std::int64_t samples,
                                  std::int64_t channels, std::int64_t positions, std::int64_t groups,
                                  const std::vector<bool>& output_mask) {
  const NormBackward norm = checked_group_norm_backward(grad_out, input, mean, rstd, weight, samples,
                                                        channels, positions, groups, output_mask);
  return gradients(norm, grad_out, input, mean, rstd, weight, true, output_mask);
}

}  // namespace opyard::kernels::composite
