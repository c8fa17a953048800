#include "kernels/plans/distributions.h"

#include "kernels/plans/elementwise.h"

namespace opyard::kernels {
namespace {

/// A contiguous result, of the shape to which the parameters broadcast, and of the dtype that they all have.
TensorSpec spec_for_parameters(std::initializer_list<Operand> parameters) {
  const Operand& first = *parameters.begin();
  for (const Operand& other : parameters)
    check_same_dtype(first.name, *first.tensor, other.name, *other.tensor);
  ElementwisePlan plan;
  plan.broadcast(traits::floats, parameters, first.dtype());
  return {plan.result.sizes, first.dtype(), plan.result.device};
}

}  // namespace

RejectionPlan plan_rejection(Rejected distribution, const Tensor& self,
                             const std::optional<Generator>& generator) {
  return {distribution, generator, {self.sizes(), self.dtype(), self.device()}};
}

BinomialPlan plan_binomial(const Tensor& count, const Tensor& prob,
                           const std::optional<Generator>& generator) {
  return {generator, spec_for_parameters({{"count", count}, {"prob", prob}})};
}

GammaSlopePlan plan_gamma_slope(const Tensor& self, const Tensor& output) {
  return {spec_for_parameters({{"self", self}, {"output", output}})};
}

DirichletSlopePlan plan_dirichlet_slope(const Tensor& x, const Tensor& alpha, const Tensor& total) {
  return {spec_for_parameters({{"x", x}, {"alpha", alpha}, {"total", total}})};
}

}  // namespace opyard::kernels
