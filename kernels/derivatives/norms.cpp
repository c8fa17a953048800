#include "kernels/derivatives/norms.h"

#include <opyard/aten/ops/native_batch_norm_backward.h>
#include <opyard/aten/ops/native_group_norm_backward.h>
#include <opyard/aten/ops/native_layer_norm_backward.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/kernel/dims.h>
#include <opyard/ops/arithmetic.h>

namespace opyard::autograd {
namespace {

using Triple = std::tuple<Tensor, Tensor, Tensor>;

std::vector<bool> wanted_of(const RecordedCall& call) {
  return {call.needs("input"), call.needs("weight"), call.needs("bias")};
}

bool statistics_have_gradients(const RecordedCall& call) {
  const bool of_mean = call.has_grad(1);
  return call.has_grad(2) || of_mean;
}

/// Adds what the statistics pass back to the input. Both have the shape `each`, beside `elements`.
void add_through_statistics(Triple& gradients, const RecordedCall& call, const Tensor& elements, IntList each,
                            const Tensor& mean, const Tensor& rstd) {
  if (!statistics_have_gradients(call) || !call.needs("input") || elements.numel() == 0) return;
  const Tensor slope = reshape(call.grad(2) * pow(rstd, 3), each);
  const Tensor total = reshape(call.grad(1), each) - slope * (elements - reshape(mean, each));
  Tensor& of_input = std::get<0>(gradients);
  of_input = of_input + reshape(total / (elements.numel() / mean.numel()), of_input.sizes());
}

}  // namespace

Gradients layer_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               OptionalTensor bias, const Tensor& mean, const Tensor& rstd) {
  Triple gradients = native_layer_norm_backward(call.grad(), input, call.arg<IntList>("normalized_shape"),
                                                mean, rstd, weight, bias, wanted_of(call));
  add_through_statistics(gradients, call, input, mean.sizes(), mean, rstd);
  return gradients;
}

Gradients group_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               const Tensor& mean, const Tensor& rstd) {
  const auto samples = call.arg<std::int64_t>("N");
  const auto channels = call.arg<std::int64_t>("C");
  const auto positions = call.arg<std::int64_t>("HxW");
  const auto groups = call.arg<std::int64_t>("group");
  Triple gradients = native_group_norm_backward(call.grad(), input, mean, rstd, weight, samples, channels,
                                                positions, groups, wanted_of(call));
  if (statistics_have_gradients(call)) {
    const Tensor elements = reshape(input, {samples, groups, channels / groups * positions});
    add_through_statistics(gradients, call, elements, {samples, groups, 1}, mean, rstd);
  }
  return gradients;
}

Gradients batch_norm_gradients(const RecordedCall& call, const Tensor& input, OptionalTensor weight,
                               const Tensor& mean, const Tensor& spread, bool training) {
  const auto eps = call.arg<double>("eps");
  Triple gradients = training ? native_batch_norm_backward(call.grad(), input, weight, {}, {}, mean, spread,
                                                           true, eps, wanted_of(call))
                              : native_batch_norm_backward(call.grad(), input, weight, mean, spread, {}, {},
                                                           false, eps, wanted_of(call));
  // Outside training the statistics that it returns are empty.
  if (statistics_have_gradients(call) && training) {
    Dims each(input.sizes().size(), 1);
    each[1] = input.size(1);
    add_through_statistics(gradients, call, input, each, mean, spread);
  }
  // A parameter may have any shape with an element for each channel.
  if (call.needs("weight")) std::get<1>(gradients) = reshape(std::get<1>(gradients), weight->sizes());
  if (call.needs("bias")) std::get<2>(gradients) = reshape(std::get<2>(gradients), call.meta("bias").sizes());
  return gradients;
}

}  // namespace opyard::autograd
