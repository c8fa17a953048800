#include "kernels/plans/ctc.h"

#include <algorithm>

#include <opyard/kernel/element.h>

#include "kernels/plans/gradients.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {

CtcBatch::CtcBatch(const Tensor& log_probs, const Tensor& targets, IntList inputs, IntList labels,
                   std::int64_t blank_class)
    : blank(blank_class), input_lengths(inputs), target_lengths(labels) {
  OPYARD_CHECK(log_probs.dim() == 3 && log_probs.numel() > 0,
               "'log_probs' must have shape [frames, batch, classes], and some elements, not {}",
               log_probs.sizes());
  frames = log_probs.size(0);
  samples = log_probs.size(1);
  classes = log_probs.size(2);
  OPYARD_CHECK(blank >= 0 && blank < classes, "'blank' must be one of the {} classes, not {}", classes,
               blank);
  check_dtype("targets", targets.dtype(), ScalarType::Int32 | ScalarType::Int64);
  const bool is_padded = targets.dim() == 2 && targets.size(0) == samples;
  OPYARD_CHECK(is_padded || targets.dim() == 1, "'targets' must have shape [{}, length] or [total], not {}",
               samples, targets.sizes());
  OPYARD_CHECK(std::ssize(inputs) == samples && std::ssize(labels) == samples,
               "'input_lengths' and 'target_lengths' must each hold {} lengths, not {} and {}", samples,
               inputs.size(), labels.size());
  std::int64_t start = 0;
  for (std::int64_t i = 0; i < samples; ++i) {
    OPYARD_CHECK(inputs[i] >= 0 && inputs[i] <= frames,
                 "each of 'input_lengths' must be from 0 to {}, not {}", frames, inputs[i]);
    const std::int64_t room = is_padded ? targets.size(1) : targets.size(0) - start;
    OPYARD_CHECK(labels[i] >= 0 && labels[i] <= room,
                 "'target_lengths' holds {} for sample {}, for which 'targets' has room for {}", labels[i], i,
                 room);
    target_starts.push_back(start);
    start += is_padded ? room : labels[i];
    states = std::max(states, checked_sum(1, 2, labels[i]));
  }
  OPYARD_CHECK(start == targets.numel(), "'target_lengths' add up to {}, but there are {} 'targets'", start,
               targets.numel());
}

CtcPlan plan_ctc(const Tensor& log_probs, const Tensor& targets, IntList input_lengths,
                 IntList target_lengths, std::int64_t blank, bool /*zero_infinity*/) {
  const CtcBatch batch(log_probs, targets, input_lengths, target_lengths, blank);
  check_size({batch.samples, batch.frames, batch.states}, ScalarType::Float64);
  return {batch,
          {{{batch.samples}, log_probs.dtype(), log_probs.device()},
           {{batch.samples, batch.frames, batch.states}, log_probs.dtype(), log_probs.device()}}};
}

CtcGradientPlan plan_ctc_backward(const Tensor& grad, const Tensor& log_probs, const Tensor& targets,
                                  IntList input_lengths, IntList target_lengths,
                                  const Tensor& neg_log_likelihood, const Tensor& log_alpha,
                                  std::int64_t blank, bool zero_infinity) {
  const CtcPlan forward = plan_ctc(log_probs, targets, input_lengths, target_lengths, blank, zero_infinity);
  check_gradient("grad", grad, forward.results[0].sizes);
  check_shape("neg_log_likelihood", neg_log_likelihood, forward.results[0].sizes);
  check_shape("log_alpha", log_alpha, forward.results[1].sizes);
  check_same_dtype("grad", grad, "log_probs", log_probs);
  check_same_dtype("log_probs", log_probs, "neg_log_likelihood", neg_log_likelihood);
  check_same_dtype("log_probs", log_probs, "log_alpha", log_alpha);
  return {forward.batch, zero_infinity, {log_probs.sizes(), log_probs.dtype(), log_probs.device()}};
}

}  // namespace opyard::kernels
