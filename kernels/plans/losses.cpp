#include "kernels/plans/losses.h"

#include <algorithm>
#include <limits>

#include <opyard/kernel/broadcast.h>

#include "kernels/plans/elementwise.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {

LossReduction parse_loss_reduction(std::int64_t code) {
  OPYARD_CHECK(code >= 0 && code <= 2, "'reduction' must be 0 (none), 1 (mean) or 2 (sum), not {}", code);
  return static_cast<LossReduction>(code);
}

double checked_loss_factor(const Tensor& grad_output, IntList losses, LossReduction reduction) {
  check_dtype("grad_output", grad_output.dtype(), dtypes::floating);
  const IntList sizes = reduction == LossReduction::None ? losses : IntList();
  const bool is_lone = grad_output.sizes() == IntList{1} && !losses.empty();
  OPYARD_CHECK(is_lone || broadcasts_to(grad_output.sizes(), sizes),
               "'grad_output' has shape {}, but must broadcast to that of the result, {}",
               grad_output.sizes(), sizes);
  return reduction == LossReduction::Mean
             ? 1 / static_cast<double>(std::max<std::int64_t>(count_of(losses), 1))
             : 1;
}

HuberShape huber_shape(double delta) {
  OPYARD_CHECK(delta > 0, "'delta' must be positive, not {}", delta);
  return {delta, 1};
}

HuberShape smooth_l1_shape(double beta, const Tensor& self, const Tensor& target) {
  OPYARD_CHECK(beta >= 0, "'beta' must be 0 or more, not {}", beta);
  // The narrowest parabola whose scale is finite stands for none.
  const Operand operands[] = {{"self", self}, {"target", target}};
  const double least = promoted_dtype(traits::floats, operands) == ScalarType::Float64
                           ? std::numeric_limits<double>::min()
                           : std::numeric_limits<float>::min();
  return {std::max(beta, least), 1 / std::max(beta, least)};
}

HuberPlan plan_huber(HuberShape shape, const Tensor& self, const Tensor& target, std::int64_t reduction) {
  ElementwisePlan losses;
  losses.describe(traits::floats, {{"self", self}, {"target", target}});
  HuberPlan plan{shape, parse_loss_reduction(reduction), losses.result};
  if (plan.reduction != LossReduction::None) plan.result = {{}, losses.result.dtype, losses.result.device};
  return plan;
}

HuberGradientPlan plan_huber_backward(HuberShape shape, const Tensor& grad_output, const Tensor& self,
                                      const Tensor& target, std::int64_t reduction) {
  const HuberPlan losses = plan_huber(shape, self, target, 0);
  shape.scale *= checked_loss_factor(grad_output, losses.result.sizes, parse_loss_reduction(reduction));
  return {shape, {losses.result.sizes, self.dtype(), losses.result.device}};
}

ScoreRows::ScoreRows(const Tensor& self)
    : count(self.dim() == 2 ? self.size(0) : 1), classes(self.dim() == 0 ? 1 : self.size(-1)) {
  OPYARD_CHECK(self.dim() <= 2 && classes > 0,
               "'self' must have shape [batch, classes] or [classes], with a class at least, not {}",
               self.sizes());
}

MultilabelPlan plan_multilabel(const Tensor& self, const Tensor& target, std::int64_t reduction) {
  const ScoreRows rows(self);
  const LossReduction wanted = parse_loss_reduction(reduction);
  check_dtype("target", target.dtype(), ScalarType::Int64);
  if (self.dim() == 2 || target.dim() > 1 || target.numel() != rows.classes)
    check_shape("target", target, self.sizes());
  const bool has_batch = wanted == LossReduction::None && self.dim() == 2;
  return {rows,
          wanted,
          {{Dims(has_batch ? 1 : 0, rows.count), self.dtype(), self.device()},
           {target.sizes(), self.dtype(), self.device()}}};
}

MultilabelGradientPlan plan_multilabel_backward(const Tensor& grad_output, const Tensor& self,
                                                const Tensor& target, std::int64_t reduction,
                                                const Tensor& is_target) {
  const MultilabelPlan forward = plan_multilabel(self, target, reduction);
  check_same_dtype("self", self, "is_target", is_target);
  check_shape("is_target", is_target, target.sizes());
  const double factor = checked_loss_factor(grad_output, {forward.rows.count}, forward.reduction);
  return {forward.rows,
          factor / static_cast<double>(forward.rows.classes),
          {self.sizes(), self.dtype(), self.device()}};
}

}  // namespace opyard::kernels
