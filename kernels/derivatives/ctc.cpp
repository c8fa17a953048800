#include "kernels/derivatives/ctc.h"

#include <opyard/aten/ops/_ctc_loss_backward.h>
#include <opyard/aten/ops/alias.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/isinf.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/where.h>
#include <opyard/layers/autograd.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/ctc.h"

namespace opyard::autograd {

Tensor ctc_gradient(const RecordedCall& call, const Tensor& log_probs, const Tensor& targets,
                    IntList input_lengths, IntList target_lengths, const Tensor& loss,
                    const Tensor& log_alpha) {
  const auto blank = call.arg<std::int64_t>("blank");
  const bool is_recorded = GradMode::is_enabled();
  if (!call.has_grad(1) && !is_recorded && log_probs.device().is_cpu()) {
    // The backward operator adds a term that `log_softmax` would cancel.
    const Tensor gradient = call.grad();
    const Tensor slopes =
        opyard::_ctc_loss_backward(gradient, log_probs, targets, input_lengths, target_lengths, loss,
                                   log_alpha, blank, /*zero_infinity=*/true);
    const Tensor frames = opyard::masked_fill(kernels::composite::ctc_tensor_of(input_lengths, Device()),
                                              opyard::isinf(loss), 0);
    const Tensor is_used = opyard::view(opyard::arange(log_probs.size(0)), {-1, 1}) < frames;
    return opyard::where(opyard::unsqueeze(is_used, 2),
                         slopes - opyard::exp(log_probs) * opyard::unsqueeze(gradient, 1), 0);
  }
  const GradMode recording(true);
  const Tensor scores =
      is_recorded ? opyard::alias(log_probs) : opyard::detach(log_probs).requires_grad_(true);
  const auto [losses, alphas] =
      kernels::composite::ctc_recursion(scores, opyard::to(targets, scores.device(), targets.dtype()),
                                        input_lengths, target_lengths, blank, true);
  return opyard::grad({losses, alphas}, {scores}, {call.grad(0), call.grad(1)},
                      {.create_graph = is_recorded})[0];
}

Tensor ctc_gradient(const RecordedCall& call, const Tensor& log_probs, const Tensor& targets,
                    const Tensor& input_lengths, const Tensor& target_lengths, const Tensor& loss,
                    const Tensor& log_alpha) {
  return ctc_gradient(call, log_probs, targets,
                      kernels::composite::ctc_lengths("input_lengths", input_lengths),
                      kernels::composite::ctc_lengths("target_lengths", target_lengths), loss, log_alpha);
}

}  // namespace opyard::autograd
