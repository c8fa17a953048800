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

/// The numbers of a rule, as the formulas use them.
template <class Constant>
struct RuleConstants {
  template <class Make>
  RuleConstants(const OptimizerRule& rule, const Make& make)
      : minus_one(make(-1.0)),
        weight_decay(make(rule.weight_decay)),
        eps(make(rule.eps)),
        momentum(make(rule.momentum)),
        grad_share(make(1 - (rule.kind == OptimizerRule::Kind::Sgd ? rule.dampening : rule.momentum))),
        beta2(make(rule.beta2)),
        square_share(make(1 - rule.beta2)) {}

  Constant minus_one;
  Constant weight_decay;
  Constant eps;
  Constant momentum;
  Constant grad_share;
  Constant beta2;
  Constant square_share;
};

/// Updates `x`, which are the rule's operands. `Math` has `sqrt` and `maximum`.
template <class Math, class Constant, class Value>
[[gnu::always_inline]] inline void apply_rule(const OptimizerRule& rule, const RuleConstants<Constant>& k,
                                              const StepFactors<Value>& factors,
                                              Value (&x)[max_optimizer_operands]) {
  using enum OptimizerRule::Kind;
  if (rule.unscales) x[1] = x[1] / factors.grad_scale;
  Value grad = rule.maximize ? x[1] * k.minus_one : x[1];
  if (rule.decays && rule.kind == AdamW) x[0] = x[0] * factors.shrinking;
  if (rule.decays && rule.kind != AdamW) grad = grad + x[0] * k.weight_decay;

  // Only Adam has two states, or with `amsgrad` three.
  if (rule.operand_count >= 4) {
    x[2] = x[2] * k.momentum + grad * k.grad_share;
    x[3] = x[3] * k.beta2 + grad * k.square_share * grad;
    if (rule.operand_count == 5) x[4] = Math::maximum(x[4], x[3]);
    grad = x[2] / (Math::sqrt(x[rule.operand_count - 1]) * factors.correction + k.eps);
  } else if (rule.operand_count == 3 && rule.kind == Adagrad) {
    x[2] = x[2] + grad * grad;
    grad = grad / (Math::sqrt(x[2]) + k.eps);
  } else if (rule.operand_count == 3) {
    x[2] = rule.is_first_step ? grad : x[2] * k.momentum + grad * k.grad_share;
    grad = rule.nesterov ? grad + x[2] * k.momentum : x[2];
  }
  x[0] = x[0] - grad * factors.rate;
}
