// What the optimisers do to one parameter. The CPU includes this for each Highway target, with vectors as the
// values, and the composite kernel with tensors.

/// What changes from step to step.
template <class Value>
struct StepFactors {
  Value grad_scale;
  Value rate;
  Value shrinking;   ///< AdamW multiplies the parameter by it.
  Value correction;  ///< Adam multiplies the root of its second moment by it.
};

/// From numbers in float64, which may be 0-dim tensors.
template <class Number>
StepFactors<Number> step_factors(const OptimizerRule& rule, const Number& grad_scale, const Number& lr,
                                 const Number& step) {
  using enum OptimizerRule::Kind;
  using std::pow;
  if (rule.kind == Sgd) return {grad_scale, lr, lr, lr};
  if (rule.kind == Adagrad) return {grad_scale, lr / ((step - 1) * rule.lr_decay + 1), lr, lr};
  return {grad_scale, lr / (1 - pow(rule.momentum, step)), 1 - lr * rule.weight_decay,
          pow(1 - pow(rule.beta2, step), -0.5)};
}

/// Updates `x`, which are the rule's operands. `Math` has `number`, `sqrt` and `maximum`.
template <class Math, class Value>
[[gnu::always_inline]] inline void apply_rule(const OptimizerRule& rule, const StepFactors<Value>& factors,
                                              Value (&x)[max_optimizer_operands]) {
  using enum OptimizerRule::Kind;
  if (rule.unscales) x[1] = x[1] / factors.grad_scale;
  Value grad = rule.maximize ? x[1] * Math::number(-1) : x[1];
  if (rule.weight_decay != 0 && rule.kind == AdamW) x[0] = x[0] * factors.shrinking;
  if (rule.weight_decay != 0 && rule.kind != AdamW) grad = grad + x[0] * Math::number(rule.weight_decay);

  if (rule.kind == Adagrad) {
    x[2] = x[2] + grad * grad;
    grad = grad / (Math::sqrt(x[2]) + Math::number(rule.eps));
  } else if (rule.kind != Sgd) {
    x[2] = x[2] * Math::number(rule.momentum) + grad * Math::number(1 - rule.momentum);
    x[3] = x[3] * Math::number(rule.beta2) + grad * Math::number(1 - rule.beta2) * grad;
    const bool keeps_largest = rule.operand_count == 5;
    if (keeps_largest) x[4] = Math::maximum(x[4], x[3]);
    grad = x[2] / (Math::sqrt(keeps_largest ? x[4] : x[3]) * factors.correction + Math::number(rule.eps));
  } else if (rule.momentum != 0) {
    x[2] = rule.is_first_step ? grad
                              : x[2] * Math::number(rule.momentum) + grad * Math::number(1 - rule.dampening);
    grad = rule.nesterov ? grad + x[2] * Math::number(rule.momentum) : x[2];
  }
  x[0] = x[0] - grad * factors.rate;
}
