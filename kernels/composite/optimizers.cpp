#include "kernels/composite/optimizers.h"

#include <cmath>

#include <opyard/aten/ops/copy.h>
#include <opyard/aten/ops/full.h>
#include <opyard/aten/ops/logical_and.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/check.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/optimizers.h"

namespace opyard::kernels::composite {
namespace {

#include "kernels/plans/optimizer_formulas.inc"

struct TensorRuleMath {
  static Tensor sqrt(const Tensor& x) { return opyard::sqrt(x); }
  static Tensor maximum(const Tensor& a, const Tensor& b) { return opyard::maximum(a, b); }
};

Tensor without_dims(const Tensor& single) { return opyard::view(single, IntList()); }

}  // namespace

void optimizer_step(BoxedCall& call) {
  const OptimizerPlan plan = plan_optimizer_step(call);
  if (plan.operands[0].empty()) return;
  const auto number = [](const Tensor& tensor, double otherwise) {
    return tensor.defined() ? as(without_dims(tensor), ScalarType::Float64)
                            : opyard::full({}, otherwise, {ScalarType::Float64});
  };
  const Tensor grad_scale = number(plan.grad_scale, 1);
  const Tensor lr = number(plan.lr_tensor, plan.lr);
  const Tensor skips = plan.found_inf.defined() ? without_dims(plan.found_inf) == 1 : Tensor();
  const RuleConstants<double> constants(plan.rule, [](double value) { return value; });
  for (std::size_t index = 0; index < plan.operands[0].size(); ++index) {
    const Tensor step = plan.steps.empty() ? lr : number(plan.steps[index], 0);
    Tensor x[max_optimizer_operands];
    for (std::size_t i = 0; i < plan.rule.operand_count; ++i) x[i] = widened(plan.operands[i][index]);
    apply_rule<TensorRuleMath>(plan.rule, constants, step_factors(plan.rule, grad_scale, lr, step), x);
    for (std::size_t i = 0; i < plan.rule.operand_count; ++i) {
      const Tensor& target = plan.operands[i][index];
      if (i != 1 || plan.rule.unscales)
        opyard::copy_(target, skips.defined() ? opyard::where(skips, target, x[i]) : x[i]);
    }
  }
}

void check_and_unscale(TensorList self, const Tensor& found_inf, const Tensor& inv_scale) {
  check_unscaling(self, found_inf, inv_scale);
  const Tensor factor = without_dims(inv_scale);
  for (const Tensor& tensor : self) {
    if (tensor.numel() == 0) continue;
    // Only a finite number times 0 is 0.
    const Tensor largest = opyard::amax(tensor) * 0;
    opyard::masked_fill_(found_inf, largest != opyard::amin(tensor) * 0, 1);
    opyard::mul_(tensor, factor);
  }
}

const Tensor& update_scale(const Tensor& self, const Tensor& growth_tracker, const Tensor& found_inf,
                           double growth_factor, double backoff_factor, std::int64_t growth_interval) {
  check_single("self", self, ScalarType::Float32);
  check_single("growth_tracker", growth_tracker, ScalarType::Int32);
  check_single("found_inf", found_inf, ScalarType::Float32);
  const Tensor scale = without_dims(self);
  const Tensor has_failed = without_dims(found_inf) != 0;
  const Tensor successes = without_dims(growth_tracker) + 1;
  const Tensor is_due = successes == growth_interval;
  const Tensor grown = scale * growth_factor;
  const Tensor kept = opyard::where(opyard::logical_and(is_due, grown * 0 == 0), grown, scale);
  const Tensor count = opyard::masked_fill(successes, opyard::logical_or(has_failed, is_due), 0);
  opyard::copy_(self, opyard::where(has_failed, scale * backoff_factor, kept));
  opyard::copy_(growth_tracker, count);
  return self;
}

}  // namespace opyard::kernels::composite
