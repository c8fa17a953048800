#pragma once

// A step of any of the fused optimisers.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <opyard/dispatcher/operator.h>

namespace opyard::kernels {

/// The settings that are the same for every parameter. Those that an optimiser lacks are 0.
struct OptimizerRule {
  enum class Kind : std::uint8_t { Sgd, Adam, AdamW, Adagrad };

  Kind kind;
  double weight_decay;
  double momentum;  ///< Adam's `beta1`.
  double dampening;
  double beta2;
  double eps;
  double lr_decay;
  bool decays;  ///< `weight_decay` is not 0.
  bool maximize;
  bool nesterov;
  bool is_first_step;
  bool unscales;
  std::size_t operand_count;  ///< The parameter, its gradient, and then the optimiser's states.
};

inline constexpr std::size_t max_optimizer_operands = 5;

/// It borrows from its call.
struct OptimizerPlan {
  OptimizerRule rule;
  TensorList operands[max_optimizer_operands];
  TensorList steps;  ///< Empty for SGD.
  double lr;
  // Each of these is undefined, or has one element.
  Tensor lr_tensor;
  Tensor grad_scale;
  Tensor found_inf;
};

/// For a call of any of those operators.
OptimizerPlan plan_optimizer_step(const BoxedCall& call);

/// The checks of `_amp_foreach_non_finite_check_and_unscale_`.
void check_unscaling(TensorList self, const Tensor& found_inf, const Tensor& inv_scale);

/// Refuses a tensor of another dtype, or of more or fewer elements than one.
void check_single(std::string_view name, const Tensor& tensor, DtypeSet supported);

}  // namespace opyard::kernels
