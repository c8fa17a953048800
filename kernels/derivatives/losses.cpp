#include "kernels/derivatives/losses.h"

#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/log1p.h>
#include <opyard/aten/ops/multilabel_margin_loss_backward.h>
#include <opyard/aten/ops/ones_like.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/plans/losses.h"

namespace opyard::autograd {

Tensor loss_term_gradient(const Tensor& grad, const Tensor& self, std::int64_t reduction) {
  return grad * kernels::checked_loss_factor(grad, self.sizes(), kernels::parse_loss_reduction(reduction));
}

Tensor cross_entropy_target_gradient(const Tensor& grad, const Tensor& self, OptionalTensor weight,
                                     std::int64_t reduction) {
  const Tensor odds = opyard::clamp(opyard::log1p(-self), -100) - opyard::clamp(opyard::log(self), -100);
  return (weight ? odds * *weight : odds) * loss_term_gradient(grad, self, reduction);
}

Tensor multilabel_factor_gradient(const Tensor& grad, const Tensor& grad_output, const Tensor& self,
                                  const Tensor& target, std::int64_t reduction, const Tensor& is_target) {
  const Tensor terms = grad * opyard::multilabel_margin_loss_backward(opyard::ones_like(grad_output), self,
                                                                      target, reduction, is_target);
  return opyard::reshape(grad_output.numel() == 1 ? opyard::sum(terms) : opyard::sum(terms, {1}),
                         grad_output.sizes());
}

}  // namespace opyard::autograd
