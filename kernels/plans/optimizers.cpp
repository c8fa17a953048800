#include "kernels/plans/optimizers.h"

#include <algorithm>

#include <opyard/kernel/check.h>
#include <opyard/kernel/overlap.h>
#include <opyard/schema/schema.h>
#include <opyard/value/boxing.h>

namespace opyard::kernels {
namespace {

/// The arguments of a call by their names, of which any that it lacks is None.
class OptimizerArguments {
 public:
  explicit OptimizerArguments(const BoxedCall& call) : call_(call) {}

  ValueView operator[](std::string_view name) const {
    const std::vector<Argument>& declared = call_.op().schema().arguments;
    const auto found = std::ranges::find(declared, name, &Argument::name);
    return found == declared.end() ? ValueView() : call_.arg(found - declared.begin());
  }

  double number(std::string_view name) const {
    const ValueView value = (*this)[name];
    return value.tag() == Tag::Float ? value.to<double>() : 0;
  }
  bool flag(std::string_view name) const { return (*this)[name] == ValueView(true); }

  Tensor single(std::string_view name, DtypeSet supported) const {
    const ValueView value = (*this)[name];
    if (value.tag() != Tag::Tensor) return {};
    check_single(name, value.tensor(), supported);
    return value.tensor();
  }

  TensorList list(std::string_view name, std::size_t length) const {
    const auto tensors = (*this)[name].to<TensorList>();
    OPYARD_CHECK(tensors.size() == length, "'{}' needs {} tensors, but has {}", name, length, tensors.size());
    return tensors;
  }

 private:
  const BoxedCall& call_;
};

OptimizerRule::Kind optimizer_kind(std::string_view name) {
  using enum OptimizerRule::Kind;
  if (name.starts_with("aten::_fused_sgd")) return Sgd;
  if (name.starts_with("aten::_fused_adagrad")) return Adagrad;
  return name.starts_with("aten::_fused_adamw") ? AdamW : Adam;
}

void add_optimizer_operand(OptimizerPlan& plan, std::string_view name, const OptimizerArguments& args) {
  const auto params = args["self"].to<TensorList>();
  const TensorList tensors = args.list(name, params.size());
  for (std::size_t i = 0; i < params.size(); ++i) {
    const Tensor& tensor = tensors[i];
    check_dtype(name, tensor.dtype(), dtypes::floating);
    check_same_dtype("self", params[i], name, tensor);
    check_shape(name, tensor, params[i].sizes());
    OPYARD_CHECK(tensor.device() == params[0].device(), "'self' starts on {}, but item {} of '{}' is on {}",
                 params[0].device(), i, name, tensor.device());
    if (name != "grads" || plan.rule.unscales) check_writable(name, tensor);
  }
  plan.operands[plan.rule.operand_count++] = tensors;
}

}  // namespace

void check_single(std::string_view name, const Tensor& tensor, DtypeSet supported) {
  check_dtype(name, tensor.dtype(), supported);
  OPYARD_CHECK(tensor.numel() == 1, "'{}' must have one element, but has shape {}", name, tensor.sizes());
}

void check_unscaling(TensorList self, const Tensor& found_inf, const Tensor& inv_scale) {
  check_single("found_inf", found_inf, ScalarType::Float32);
  check_single("inv_scale", inv_scale, ScalarType::Float32);
  for (const Tensor& tensor : self) {
    check_dtype("self", tensor.dtype(), dtypes::floating);
    check_writable("self", tensor);
    OPYARD_CHECK(tensor.device() == found_inf.device(), "'found_inf' is on {}, but one of 'self' is on {}",
                 found_inf.device(), tensor.device());
  }
}

OptimizerPlan plan_optimizer_step(const BoxedCall& call) {
  using enum OptimizerRule::Kind;
  const OptimizerArguments args(call);
  const OptimizerRule::Kind kind = optimizer_kind(call.op().name());
  OptimizerPlan plan{.rule = {.kind = kind,
                              .weight_decay = args.number("weight_decay"),
                              .momentum = args.number(kind == Sgd ? "momentum" : "beta1"),
                              .dampening = args.number("dampening"),
                              .beta2 = args.number("beta2"),
                              .eps = args.number("eps"),
                              .lr_decay = args.number("lr_decay"),
                              .decays = args.number("weight_decay") != 0,
                              .maximize = args.flag("maximize"),
                              .nesterov = args.flag("nesterov"),
                              .is_first_step = args.flag("is_first_step"),
                              .unscales = !args["grad_scale"].is_none(),
                              .operand_count = 0},
                     .operands = {},
                     .steps = {},
                     .lr = args.number("lr"),
                     .lr_tensor = args.single("lr", dtypes::floating),
                     .grad_scale = args.single("grad_scale", ScalarType::Float32),
                     .found_inf = args.single("found_inf", ScalarType::Float32)};
  const auto add = [&](std::string_view name, bool is_used = true) {
    if (is_used) {
      add_optimizer_operand(plan, name, args);
    } else {
      args.list(name, 0);
    }
  };
  add("self");
  add("grads");
  if (kind == Sgd) {
    add("momentum_buffer_list", plan.rule.momentum != 0);
    return plan;
  }
  if (kind == Adagrad) {
    add("state_sums");
  } else {
    add("exp_avgs");
    add("exp_avg_sqs");
    add("max_exp_avg_sqs", args.flag("amsgrad"));
  }
  plan.steps = args.list("state_steps", plan.operands[0].size());
  for (const Tensor& step : plan.steps) check_single("state_steps", step, dtypes::numeric);
  return plan;
}

}  // namespace opyard::kernels
