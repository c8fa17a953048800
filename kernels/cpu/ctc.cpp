// The forward and backward recursions of Graves et al., on logarithms. Threads share the samples.

#include "kernels/plans/ctc.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/staging.h"

namespace opyard::kernels::cpu {
namespace {

template <class T>
constexpr T log_of_zero = -std::numeric_limits<T>::infinity();

template <class T>
T log_add(T a, T b, T c) {
  // The largest goes first, and needs no power.
  if (b > a) std::swap(a, b);
  if (c > a) std::swap(a, c);
  if (a == log_of_zero<T>) return a + b + c;
  return a + std::log(1 + std::exp(b - a) + (c == log_of_zero<T> ? 0 : std::exp(c - a)));
}

/// The class of each state, for each sample.
std::vector<std::vector<std::int64_t>> ctc_states(const CtcBatch& batch, const Tensor& targets) {
  const Tensor labels = staged_input(targets, ScalarType::Int64);
  std::vector<std::vector<std::int64_t>> states(batch.samples);
  for (std::int64_t i = 0; i < batch.samples; ++i) {
    states[i].assign(2 * batch.target_lengths[i] + 1, batch.blank);
    for (std::int64_t j = 0; j < batch.target_lengths[i]; ++j) {
      const std::int64_t label = labels.data<std::int64_t>()[batch.target_starts[i] + j];
      OPYARD_CHECK(label >= 0 && label < batch.classes,
                   "each of 'targets' must be one of the {} classes, not {}", batch.classes, label);
      states[i][2 * j + 1] = label;
    }
  }
  return states;
}

/// Fills one sample's rows of `alpha`, and returns its loss. `scores` are those of its first frame.
template <class T>
T ctc_forward(const CtcBatch& batch, const std::vector<std::int64_t>& labels, std::int64_t frames,
              const T* scores, T* alpha) {
  constexpr T never = log_of_zero<T>;
  const std::int64_t count = std::ssize(labels);
  std::fill_n(alpha, batch.frames * batch.states, never);
  std::vector<T> start(count, never);
  start[0] = 0;
  const T* before = start.data();
  for (std::int64_t t = 0; t < frames; ++t) {
    for (std::int64_t s = 0; s < count; ++s) {
      const bool may_skip = s > 1 && labels[s] != labels[s - 2];
      alpha[s] = scores[labels[s]] +
                 log_add(before[s], s > 0 ? before[s - 1] : never, may_skip ? before[s - 2] : never);
    }
    before = alpha;
    alpha += batch.states;
    scores += t + 1 < frames ? batch.samples * batch.classes : 0;
  }
  return -log_add(before[count - 1], count > 1 ? before[count - 2] : never, never);
}

/// Subtracts from one sample's `slopes` the share of its paths that give each class in each frame.
template <class T>
void ctc_subtract_shares(const CtcBatch& batch, const std::vector<std::int64_t>& labels, std::int64_t frames,
                         const T* scores, const T* alpha, T loss, T* slopes) {
  constexpr T never = log_of_zero<T>;
  const std::int64_t count = std::ssize(labels);
  // The weight of the paths from each state of the next frame to the end.
  std::vector<T> after(count + 2, never);
  after[count - 1] = 0;
  for (std::int64_t t = frames - 1; t >= 0; --t) {
    const std::int64_t row = t * batch.samples * batch.classes;
    for (std::int64_t s = 0; s < count; ++s) {
      const bool may_skip = s + 2 < count && labels[s] != labels[s + 2];
      const T beta = log_add(after[s], after[s + 1], may_skip ? after[s + 2] : never);
      // Smaller shares underflow, which is slow.
      if (const T share = alpha[t * batch.states + s] + beta + loss; !(share < T{-80}))
        slopes[row + labels[s]] -= std::exp(share);
      after[s] = beta + scores[row + labels[s]];
    }
  }
}

}  // namespace

void run(const CtcPlan& plan, const Tensor& log_probs, const Tensor& targets, const Tensor& loss,
         const Tensor& log_alpha) {
  const CtcBatch& batch = plan.batch;
  const auto states = ctc_states(batch, targets);
  const Tensor scores = staged_input(log_probs, log_probs.dtype());
  const Tensor losses = staged_result(loss, loss.dtype(), MemoryFormat::Contiguous);
  const Tensor alpha = staged_result(log_alpha, loss.dtype(), MemoryFormat::Contiguous);
  const std::int64_t cells = batch.frames * batch.states;
  visit_dtype<wide_floats>(scores.dtype(), [&]<class T>() {
    parallel_for_each(batch.samples, 32 * cells, [&](std::int64_t i) {
      losses.data<T>()[i] = ctc_forward(batch, states[i], batch.input_lengths[i],
                                        scores.data<T>() + i * batch.classes, alpha.data<T>() + i * cells);
    });
  });
  unstage(loss, losses);
  unstage(log_alpha, alpha);
}

void run(const CtcGradientPlan& plan, const Tensor& grad, const Tensor& log_probs, const Tensor& targets,
         const Tensor& neg_log_likelihood, const Tensor& log_alpha, const Tensor& out) {
  const CtcBatch& batch = plan.batch;
  const auto states = ctc_states(batch, targets);
  const ScalarType dtype = out.dtype();
  const Tensor factors = staged_input(grad, dtype);
  const Tensor scores = staged_input(log_probs, dtype);
  const Tensor losses = staged_input(neg_log_likelihood, dtype);
  const Tensor alpha = staged_input(log_alpha, dtype);
  const Tensor slopes = staged_result(out, dtype, MemoryFormat::Contiguous);
  opyard::exp_out(slopes, opyard::detach(scores));
  const std::int64_t cells = batch.frames * batch.states;
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    parallel_for_each(batch.samples, 32 * cells + batch.frames * batch.classes, [&](std::int64_t i) {
      const T loss = losses.data<T>()[i];
      const bool is_impossible = loss == -log_of_zero<T>;
      const std::int64_t frames = is_impossible && plan.zero_infinity ? 0 : batch.input_lengths[i];
      T* const first = slopes.data<T>() + i * batch.classes;
      ctc_subtract_shares(batch, states[i], frames, scores.data<T>() + i * batch.classes,
                          alpha.data<T>() + i * cells, loss, first);
      const T factor = is_impossible ? std::numeric_limits<T>::quiet_NaN() : factors.data<T>()[i];
      for (std::int64_t t = 0; t < batch.frames; ++t) {
        T* const row = first + t * batch.samples * batch.classes;
        for (std::int64_t c = 0; c < batch.classes; ++c) row[c] = t < frames ? row[c] * factor : 0;
      }
    });
  });
  unstage(out, slopes);
}

}  // namespace opyard::kernels::cpu
