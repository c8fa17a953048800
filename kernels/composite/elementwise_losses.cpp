// The losses that compare each element with its target.

#include <numbers>

#include <aten/kernels/elementwise_losses.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/log1p.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/rsub.h>
#include <opyard/aten/ops/sigmoid.h>
#include <opyard/aten/ops/sigmoid_backward.h>
#include <opyard/aten/ops/softplus.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/xlogy.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/element_ranges.h"
#include "kernels/composite/losses.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/elementwise.h"

namespace opyard::kernels::composite {
namespace {

/// Two arguments that broadcast, in the dtype that they are computed in.
struct LossPair {
  LossPair(const Tensor& self, const Tensor& wanted, Traits traits = traits::floats,
           const char* name = "self") {
    const Operand operands[] = {{name, self}, {"target", wanted}};
    dtype = promoted_dtype(traits, operands);
    sizes = broadcast_sizes(operands);
    x = as(self, computed_dtype(dtype));
    target = as(wanted, computed_dtype(dtype));
  }

  /// A factor for each loss, in that dtype.
  Tensor checked_weight(const char* name, const Tensor& weight) const {
    check_dtype(name, weight.dtype(), dtypes::standard);
    OPYARD_CHECK(broadcasts_to(weight.sizes(), sizes), "'{}' has shape {}, but must broadcast to {}", name,
                 weight.sizes(), IntList(sizes));
    return as(weight, x.dtype());
  }

  /// The gradient of each loss, times `scale`.
  Tensor checked_gradient(const Tensor& grad_output, std::int64_t reduction, double scale = 1) const {
    scale *= checked_loss_factor(grad_output, sizes, parse_loss_reduction(reduction));
    return scale == 1 ? as(grad_output, x.dtype()) : as(grad_output, x.dtype()) * scale;
  }

  Tensor result(const Tensor& losses, std::int64_t reduction) const {
    return as(reduced_loss(losses, parse_loss_reduction(reduction)), dtype);
  }

  ScalarType dtype;
  Dims sizes;
  Tensor x;
  Tensor target;
};

/// `log(1 + exp(x))`. From 40 on, that is `x` even in float64.
Tensor exact_softplus(const Tensor& x) { return opyard::softplus(x, 1, 40); }

/// A bound that float32 cannot hold is no bound.
Tensor within_huber_width(const Tensor& errors, double width) {
  return errors.dtype() == ScalarType::Float32 && width >= 0x1p127 ? errors
                                                                   : opyard::clamp(errors, -width, width);
}

Tensor huber_losses(HuberShape shape, const Tensor& self, const Tensor& target, std::int64_t reduction) {
  const LossPair pair(self, target);
  const Tensor errors = pair.x - pair.target;
  const Tensor near = within_huber_width(errors, shape.width);
  const Tensor losses = pair.result(near * shape.scale * opyard::sub(errors, near, 0.5), reduction);
  return losses.dim() == 0
             ? losses
             : opyard::copy_(plan_huber(shape, self, target, reduction).result.allocate(), losses);
}

Tensor huber_slopes(HuberShape shape, const Tensor& grad_output, const Tensor& self, const Tensor& target,
                    std::int64_t reduction) {
  const HuberGradientPlan plan = plan_huber_backward(shape, grad_output, self, target, reduction);
  const LossPair pair(self, target);
  const Tensor slopes = within_huber_width(pair.x - pair.target, shape.width) * plan.shape.scale;
  return packed(slopes * widened(grad_output), pair.sizes, self.dtype());
}

LossPair probability_pair(const Tensor& self, const Tensor& target) {
  check_same_dtype("self", self, "target", target);
  check_shape("target", target, self.sizes());
  return {self, target};
}

}  // namespace

Tensor l1_loss(const Tensor& self, const Tensor& target, std::int64_t reduction) {
  if (dtypes::complex.contains(self.dtype()) || dtypes::complex.contains(target.dtype()))
    return reduced_loss(opyard::abs(self - target), parse_loss_reduction(reduction));
  const LossPair pair(self, target, traits::numbers);
  const Tensor losses = opyard::abs(pair.x - pair.target);
  // A sum of integers is int64.
  return is_floating_point(pair.dtype) ? pair.result(losses, reduction)
                                       : reduced_loss(losses, parse_loss_reduction(reduction));
}

Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, std::int64_t reduction, double beta) {
  return huber_losses(smooth_l1_shape(beta, self, target), self, target, reduction);
}

Tensor smooth_l1_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                               std::int64_t reduction, double beta) {
  return huber_slopes(smooth_l1_shape(beta, self, target), grad_output, self, target, reduction);
}

Tensor huber_loss(const Tensor& self, const Tensor& target, std::int64_t reduction, double delta) {
  return huber_losses(huber_shape(delta), self, target, reduction);
}

Tensor huber_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                           std::int64_t reduction, double delta) {
  return huber_slopes(huber_shape(delta), grad_output, self, target, reduction);
}

Tensor binary_cross_entropy(const Tensor& self, const Tensor& target, OptionalTensor weight,
                            std::int64_t reduction) {
  const LossPair pair = probability_pair(self, target);
  parse_loss_reduction(reduction);
  const Tensor factors = weight ? pair.checked_weight("weight", *weight) : Tensor();
  check_elements_within("self", self, 0, 1);
  check_elements_within("target", target, 0, 1);
  const Tensor losses = opyard::clamp(opyard::log1p(-pair.x), -100) * (pair.target - 1) -
                        opyard::clamp(opyard::log(pair.x), -100) * pair.target;
  return pair.result(weight ? losses * factors : losses, reduction);
}

Tensor binary_cross_entropy_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                                     OptionalTensor weight, std::int64_t reduction) {
  const LossPair pair = probability_pair(self, target);
  const Tensor factors = pair.checked_gradient(grad_output, reduction);
  const Tensor weights = weight ? pair.checked_weight("weight", *weight) : Tensor();
  // `x * (1 - x)` in one pass. The rest is in place, so that few tensors pass through the cache.
  const Tensor variance =
      opyard::sigmoid_backward(opyard::ones({}, {pair.x.dtype(), pair.x.device()}), pair.x);
  const Tensor slopes = pair.x - pair.target;
  slopes /= opyard::clamp_(variance, 1e-12);
  slopes *= factors;
  return as(weight ? slopes *= weights : slopes, pair.dtype);
}

Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target, OptionalTensor weight,
                                        OptionalTensor pos_weight, std::int64_t reduction) {
  LossPair pair(self, target);
  if (is_floating_point(target.dtype())) pair.dtype = target.dtype();  // As in PyTorch.
  Tensor misses = exact_softplus(-pair.x);
  if (pos_weight) misses = misses * (pair.target * (pair.checked_weight("pos_weight", *pos_weight) - 1) + 1);
  const Tensor losses = opyard::rsub(pair.target, 1) * pair.x + misses;
  return pair.result(weight ? losses * pair.checked_weight("weight", *weight) : losses, reduction);
}

Tensor soft_margin_loss(const Tensor& self, const Tensor& target, std::int64_t reduction) {
  LossPair pair(self, target);
  pair.dtype = self.dtype();
  return pair.result(exact_softplus(-pair.x * pair.target), reduction);
}

Tensor soft_margin_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                                 std::int64_t reduction) {
  const LossPair pair(self, target);
  const Tensor factors = pair.checked_gradient(grad_output, reduction);
  const Tensor signs = -pair.target;
  return as(opyard::sigmoid(signs * pair.x) * signs * factors, self.dtype());
}

Tensor kl_div(const Tensor& self, const Tensor& target, std::int64_t reduction, bool log_target) {
  const LossPair pair(self, target);
  return pair.result(log_target ? opyard::exp(pair.target) * (pair.target - pair.x)
                                : opyard::xlogy(pair.target, pair.target) - pair.target * pair.x,
                     reduction);
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool full, double eps,
                        std::int64_t reduction) {
  const LossPair pair(input, target, traits::as_floats, "input");
  Tensor losses = log_input ? opyard::exp(pair.x) - pair.target * pair.x
                            : pair.x - pair.target * opyard::log(pair.x + eps);
  if (full) {
    // Stirling's formula for log(target!). The targets that it leaves out must not reach the logarithm, whose
    // gradient would be NaN.
    const Tensor is_small = pair.target <= 1;
    const Tensor count = opyard::masked_fill(pair.target, is_small, 1);
    const Tensor terms = opyard::log(count) * (count + 0.5) - count + std::log(2 * std::numbers::pi) / 2;
    losses = losses + opyard::masked_fill(terms, is_small, 0);
  }
  return pair.result(losses, reduction);
}

Tensor hinge_embedding_loss(const Tensor& self, const Tensor& target, double margin, std::int64_t reduction) {
  LossPair pair(self, target);
  pair.dtype = self.dtype();
  const Tensor shortfalls = opyard::clamp(opyard::rsub(pair.x, margin), 0);
  return pair.result(opyard::where(target != 1, shortfalls, 0) + opyard::where(target != -1, pair.x, 0),
                     reduction);
}

}  // namespace opyard::kernels::composite
