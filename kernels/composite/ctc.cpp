#include "kernels/composite/ctc.h"

#include <algorithm>
#include <limits>

#include <aten/kernels/ctc.h>
#include <opyard/aten/ops/_ctc_loss.h>
#include <opyard/aten/ops/_ctc_loss_backward.h>
#include <opyard/aten/ops/arange.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/constant_pad_nd.h>
#include <opyard/aten/ops/contiguous.h>
#include <opyard/aten/ops/detach.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/expand.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/maximum.h>
#include <opyard/aten/ops/narrow.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/stack.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/transpose.h>
#include <opyard/aten/ops/unbind.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/view.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/losses.h"
#include "kernels/plans/ctc.h"

namespace opyard::kernels::composite {
namespace {

/// Stands for the logarithm of 0, with which the gradients would be NaN.
constexpr double ctc_never = -1e30;
constexpr double ctc_infinity = std::numeric_limits<double>::infinity();

Tensor ctc_log_add(const Tensor& a, const Tensor& b) {
  const Tensor top = opyard::detach(opyard::maximum(a, b));
  return top + opyard::log(opyard::exp(a - top) + opyard::exp(b - top));
}

/// Each row moved to the right.
Tensor ctc_shifted(const Tensor& rows, std::int64_t steps, Scalar filler) {
  return opyard::narrow(opyard::constant_pad_nd(rows, {steps, 0}, filler), 1, 0, rows.size(1));
}

/// The class of each state of each sample. Those past its last are blank.
Tensor ctc_state_classes(const CtcBatch& batch, const Tensor& targets) {
  // Position 0 is a blank that goes before the targets.
  std::vector<std::int64_t> positions(batch.samples * batch.states);
  for (std::int64_t i = 0; i < batch.samples; ++i) {
    for (std::int64_t j = 0; j < batch.target_lengths[i]; ++j)
      positions[i * batch.states + 2 * j + 1] = batch.target_starts[i] + j + 1;
  }
  const Tensor flat = opyard::reshape(opyard::to(targets, ScalarType::Int64), {targets.numel()});
  const Tensor labels = opyard::constant_pad_nd(flat, {1, 0}, batch.blank);
  return opyard::view(opyard::index_select(labels, 0, ctc_tensor_of(positions, targets.device())),
                      {batch.samples, batch.states});
}

/// `ctc_loss` from the losses of `_ctc_loss`.
Tensor ctc_reduced(Tensor losses, const Tensor& target_lengths, bool is_batch, std::int64_t reduction,
                   bool zero_infinity) {
  const LossReduction wanted = parse_loss_reduction(reduction);
  if (zero_infinity) losses = opyard::masked_fill(losses, losses == ctc_infinity, 0);
  if (wanted == LossReduction::Mean) {
    const Tensor counts = opyard::to(target_lengths, losses.device(), losses.dtype());
    losses = losses / opyard::clamp(opyard::reshape(counts, losses.sizes()), 1);
  }
  return reduced_loss(is_batch ? losses : opyard::squeeze(losses, 0), wanted);
}

Tensor ctc_batch_of(const Tensor& log_probs) {
  return log_probs.dim() == 2 ? opyard::unsqueeze(log_probs, 1) : log_probs;
}

}  // namespace

std::vector<std::int64_t> ctc_lengths(std::string_view name, const Tensor& lengths) {
  check_dtype(name, lengths.dtype(), dtypes::integral);
  OPYARD_CHECK(lengths.device().type() != DeviceType::Meta, "it reads '{}', which cannot be on Meta", name);
  const Tensor numbers = opyard::contiguous(opyard::to(lengths, Device(), ScalarType::Int64));
  return {numbers.data<std::int64_t>(), numbers.data<std::int64_t>() + numbers.numel()};
}

Tensor ctc_tensor_of(IntList values, Device device) {
  const Tensor numbers = make_tensor({std::ssize(values)}, ScalarType::Int64);
  std::ranges::copy(values, numbers.data<std::int64_t>());
  return opyard::to(numbers, device, ScalarType::Int64);
}

std::tuple<Tensor, Tensor> ctc_recursion(const Tensor& log_probs, const Tensor& targets,
                                         IntList input_lengths, IntList target_lengths, std::int64_t blank,
                                         bool zero_infinity) {
  const CtcPlan plan = plan_ctc(log_probs, targets, input_lengths, target_lengths, blank, zero_infinity);
  const CtcBatch& batch = plan.batch;
  const Device device = log_probs.device();
  if (device.type() == DeviceType::Meta) return {plan.results[0].allocate(), plan.results[1].allocate()};

  const Tensor labels = ctc_state_classes(batch, targets);
  Tensor scores;
  try {
    scores =
        opyard::gather(log_probs, 2, opyard::expand(labels, {batch.frames, batch.samples, batch.states}));
  } catch (const ArgumentError& error) {
    OPYARD_FAIL("each of 'targets' must be one of the {} classes.\n  {}", batch.classes, error.what());
  }
  const Tensor frames = opyard::view(ctc_tensor_of(input_lengths, device), {batch.samples, 1, 1});
  const Tensor last = opyard::view(ctc_tensor_of(target_lengths, device), {batch.samples, 1}) * 2;
  const Tensor is_past = opyard::view(opyard::arange(batch.frames, {.device = device}), {-1, 1}) >= frames;
  const Tensor states = opyard::arange(batch.states, {.device = device});
  scores = opyard::masked_fill(opyard::clamp(scores, ctc_never), opyard::transpose(is_past, 0, 1), ctc_never);
  scores = opyard::masked_fill(scores, states > last, ctc_never);

  const Tensor is_repeat = labels == ctc_shifted(labels, 2, blank);
  const Tensor start = opyard::zeros(labels.sizes(), {.dtype = log_probs.dtype(), .device = device});
  std::vector<Tensor> alphas{opyard::masked_fill(start, states > 0, ctc_never)};
  for (const Tensor& frame : opyard::unbind(scores, 0)) {
    const Tensor before = alphas.back();
    const Tensor skips = opyard::masked_fill(ctc_shifted(before, 2, ctc_never), is_repeat, ctc_never);
    alphas.push_back(frame + ctc_log_add(before, ctc_log_add(ctc_shifted(before, 1, ctc_never), skips)));
  }
  const Tensor all = opyard::stack(alphas, 1);
  const Tensor ends =
      opyard::squeeze(opyard::gather(all, 1, opyard::expand(frames, {batch.samples, 1, batch.states})), 1);
  const Tensor paths = opyard::gather(ctc_log_add(ends, ctc_shifted(ends, 1, ctc_never)), 1, last);
  const auto with_zeros = [](const Tensor& x) {
    return opyard::masked_fill(x, x < ctc_never / 2, -ctc_infinity);
  };
  return {-with_zeros(opyard::squeeze(paths, 1)), with_zeros(opyard::narrow(all, 1, 1, batch.frames))};
}

std::tuple<Tensor, Tensor> ctc_forward_of_tensors(const Tensor& log_probs, const Tensor& targets,
                                                  const Tensor& input_lengths, const Tensor& target_lengths,
                                                  std::int64_t blank, bool zero_infinity) {
  return opyard::_ctc_loss(log_probs, opyard::to(targets, log_probs.device(), targets.dtype()),
                           ctc_lengths("input_lengths", input_lengths),
                           ctc_lengths("target_lengths", target_lengths), blank, zero_infinity);
}

Tensor ctc_backward_of_tensors(const Tensor& grad, const Tensor& log_probs, const Tensor& targets,
                               const Tensor& input_lengths, const Tensor& target_lengths,
                               const Tensor& neg_log_likelihood, const Tensor& log_alpha, std::int64_t blank,
                               bool zero_infinity) {
  return opyard::_ctc_loss_backward(grad, log_probs, targets, ctc_lengths("input_lengths", input_lengths),
                                    ctc_lengths("target_lengths", target_lengths), neg_log_likelihood,
                                    log_alpha, blank, zero_infinity);
}

Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, IntList input_lengths, IntList target_lengths,
                std::int64_t blank, std::int64_t reduction, bool zero_infinity) {
  const auto [losses, alpha] = opyard::_ctc_loss(ctc_batch_of(log_probs), targets, input_lengths,
                                                 target_lengths, blank, zero_infinity);
  return ctc_reduced(losses, ctc_tensor_of(target_lengths, Device()), log_probs.dim() == 3, reduction,
                     zero_infinity);
}

Tensor ctc_loss_of_tensors(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                           const Tensor& target_lengths, std::int64_t blank, std::int64_t reduction,
                           bool zero_infinity) {
  const auto [losses, alpha] = opyard::_ctc_loss(ctc_batch_of(log_probs), targets, input_lengths,
                                                 target_lengths, blank, zero_infinity);
  return ctc_reduced(losses, target_lengths, log_probs.dim() == 3, reduction, zero_infinity);
}

}  // namespace opyard::kernels::composite
