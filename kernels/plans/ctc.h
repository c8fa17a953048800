#pragma once

// The plans of connectionist temporal classification. A sample with `n` targets has `2 * n + 1` states: the
// targets, with a blank before, between and after them.

#include <cstdint>
#include <vector>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

struct CtcBatch {
  CtcBatch(const Tensor& log_probs, const Tensor& targets, IntList inputs, IntList labels,
           std::int64_t blank_class);

  std::int64_t frames;
  std::int64_t samples;
  std::int64_t classes;
  std::int64_t states = 1;  ///< Of the sample that has most.
  std::int64_t blank;
  IntList input_lengths;
  IntList target_lengths;
  std::vector<std::int64_t> target_starts;  ///< Where each sample's are, in row-major order.
};

struct CtcPlan {
  CtcBatch batch;
  TensorSpec results[2];
};

CtcPlan plan_ctc(const Tensor& log_probs, const Tensor& targets, IntList input_lengths,
                 IntList target_lengths, std::int64_t blank, bool zero_infinity);

struct CtcGradientPlan {
  CtcBatch batch;
  bool zero_infinity;
  TensorSpec result;
};

CtcGradientPlan plan_ctc_backward(const Tensor& grad, const Tensor& log_probs, const Tensor& targets,
                                  IntList input_lengths, IntList target_lengths,
                                  const Tensor& neg_log_likelihood, const Tensor& log_alpha,
                                  std::int64_t blank, bool zero_infinity);

}  // namespace opyard::kernels
