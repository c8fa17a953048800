#pragma once

#include <opyard/layers/derivative.h>

namespace opyard::autograd {

/// The gradient of `_ctc_loss` for any `log_probs`, whether or not they come from `log_softmax`.
Tensor ctc_gradient(const RecordedCall& call, const Tensor& log_probs, const Tensor& targets,
                    IntList input_lengths, IntList target_lengths, const Tensor& loss,
                    const Tensor& log_alpha);
Tensor ctc_gradient(const RecordedCall& call, const Tensor& log_probs, const Tensor& targets,
                    const Tensor& input_lengths, const Tensor& target_lengths, const Tensor& loss,
                    const Tensor& log_alpha);

}  // namespace opyard::autograd
