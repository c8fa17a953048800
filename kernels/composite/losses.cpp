#include "kernels/composite/losses.h"

#include <limits>
#include <tuple>

#include <aten/kernels/losses.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/index_select.h>
#include <opyard/aten/ops/isinf.h>
#include <opyard/aten/ops/log_softmax.h>
#include <opyard/aten/ops/logical_not.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/neg.h>
#include <opyard/aten/ops/nll_loss.h>
#include <opyard/aten/ops/nll_loss2d.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/squeeze.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/unsqueeze.h>
#include <opyard/aten/ops/where.h>
#include <opyard/aten/ops/zeros.h>
#include <opyard/base/error.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/element.h>
#include <opyard/kernel/promotion.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/elementwise.h"

namespace opyard::kernels::composite {
namespace {

std::int64_t class_dim(const Tensor& scores) { return scores.dim() == 1 ? 0 : 1; }

void check_scores(const Tensor& self, OptionalTensor weight) {
  OPYARD_CHECK(self.dim() > 0 && dtypes::floating.contains(self.dtype()),
               "'self' must be floating point and have a dimension of classes, but is {} of shape {}",
               self.dtype(), self.sizes());
  const std::int64_t classes = self.size(class_dim(self));
  OPYARD_CHECK(!weight || weight->sizes() == IntList{classes},
               "'weight' must have shape [{}], for the classes, not {}", classes, weight->sizes());
}

/// The sum over the classes, each times its weight.
Tensor weighted_sum(const Tensor& terms, OptionalTensor weight) {
  if (!weight) return opyard::sum(terms, {class_dim(terms)});
  Dims sizes(terms.sizes().size(), 1);
  sizes[class_dim(terms)] = weight->numel();
  return opyard::sum(opyard::mul(terms, opyard::reshape(*weight, sizes)), {class_dim(terms)});
}

/// `target` as int64, with a class for each sample of `self`.
Tensor checked_classes(const Tensor& self, const Tensor& target, OptionalTensor weight) {
  OPYARD_CHECK(target.dtype() == ScalarType::Int64 || target.dtype() == ScalarType::UInt8,
               "'target' must hold classes as int64 or uint8, not {}", target.dtype());
  if (weight) check_same_dtype("self", self, "weight", *weight);
  Dims samples;
  for (std::int64_t dim = 0; dim < self.dim(); ++dim) {
    if (dim != class_dim(self)) samples.push_back(self.size(dim));
  }
  const bool is_lone = self.dim() == 1 && target.sizes() == IntList{1};
  OPYARD_CHECK(is_lone || target.sizes() == IntList(samples),
               "'self' has shape {}, so 'target' must have shape {}, not {}", self.sizes(), IntList(samples),
               target.sizes());
  return as(is_lone ? opyard::squeeze(target, 0) : target, ScalarType::Int64);
}

/// For the `error` of an operator that was given the classes as indices.
[[noreturn]] void refuse_class(const Tensor& scores, const ArgumentError& error) {
  OPYARD_FAIL("each 'target' must be one of the {} classes, or 'ignore_index'.\n  {}",
              scores.size(class_dim(scores)), error.what());
}

/// The score of each sample's class.
Tensor picked(const Tensor& scores, const Tensor& classes) {
  const std::int64_t dim = class_dim(scores);
  try {
    return opyard::squeeze(opyard::gather(scores, dim, opyard::unsqueeze(classes, dim)), dim);
  } catch (const ArgumentError& error) {
    refuse_class(scores, error);
  }
}

/// The weight of each sample's class, in its computed dtype.
Tensor weights_of(const Tensor& classes, const Tensor& weight) {
  const Tensor flat = opyard::index_select(weight, 0, opyard::reshape(classes, {classes.numel()}));
  return widened(opyard::reshape(flat, classes.sizes()));
}

/// That of the samples that are not `ignored`, or with no `weight` their count.
Tensor total_weight_of(const Tensor& classes, const Tensor& ignored, OptionalTensor weight) {
  return opyard::sum(weight ? opyard::masked_fill(weights_of(classes, *weight), ignored, 0)
                            : opyard::logical_not(ignored));
}

/// `checked_classes`, for scores of at most two dimensions.
Tensor checked_rows(const Tensor& self, const Tensor& target, OptionalTensor weight) {
  check_scores(self, weight);
  OPYARD_CHECK(self.dim() <= 2, "'self' must have shape [batch, classes] or [classes], not {}", self.sizes());
  return checked_classes(self, target, weight);
}

/// Likewise, for the scores of a batch of images.
Tensor checked_pixels(const Tensor& self, const Tensor& target, OptionalTensor weight) {
  check_scores(self, weight);
  OPYARD_CHECK(self.dim() == 4, "'self' must have shape [batch, classes, height, width], not {}",
               self.sizes());
  return checked_classes(self, target, weight);
}

/// The results of `nll_loss_forward`.
std::tuple<Tensor, Tensor> with_total_weight(const Tensor& loss, const Tensor& target, OptionalTensor weight,
                                             std::int64_t ignore_index) {
  if (loss.dim() > 0) return {loss, opyard::zeros({}, {.dtype = loss.dtype(), .device = loss.device()})};
  const Tensor ignored = opyard::eq(target, ignore_index);
  const Tensor classes = weight ? opyard::masked_fill(target, ignored, 0) : target;
  return {loss, as(total_weight_of(classes, ignored, weight), loss.dtype())};
}

/// The gradient of `class_loss`, with no smoothing.
Tensor class_loss_gradient(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                           OptionalTensor weight, LossReduction reduction, std::int64_t ignore_index,
                           const Tensor& total_weight) {
  const IntList sizes = reduction == LossReduction::None ? target.sizes() : IntList();
  const bool is_lone = sizes.empty() && grad_output.sizes() == IntList{1};
  OPYARD_CHECK((is_lone || grad_output.sizes() == sizes) && total_weight.numel() == 1,
               "'grad_output' and 'total_weight' must have shapes {} and [], not {} and {}", sizes,
               grad_output.sizes(), total_weight.sizes());
  check_dtype("grad_output", grad_output.dtype(), dtypes::standard);
  check_dtype("total_weight", total_weight.dtype(), dtypes::standard);
  const Tensor ignored = opyard::eq(target, ignore_index);
  const Tensor classes = opyard::masked_fill(target, ignored, 0);
  Tensor slopes = opyard::neg(widened(opyard::reshape(grad_output, sizes)));
  if (reduction == LossReduction::Mean) {
    Tensor total = opyard::reshape(total_weight, {});
    if (total.dtype() == ScalarType::Float16) {
      // It holds no count past 65,504.
      const Tensor recounted = as(total_weight_of(classes, ignored, weight), ScalarType::Float32);
      total = opyard::where(opyard::isinf(total), recounted, total);
    }
    // Where no sample counts, the gradient is 0, and so are its own gradients.
    total = opyard::masked_fill(as(total, computed_dtype(self.dtype())), opyard::eq(total, 0),
                                std::numeric_limits<double>::infinity());
    slopes = opyard::div(slopes, total);
  }
  if (weight) slopes = opyard::mul(slopes, weights_of(classes, *weight));
  const Tensor blank = opyard::zeros(self.sizes(), {.dtype = self.dtype(), .device = self.device()});
  const std::int64_t dim = class_dim(self);
  slopes = opyard::unsqueeze(as(opyard::masked_fill(slopes, ignored, 0), self.dtype()), dim);
  try {
    return opyard::scatter_add_(blank, dim, opyard::unsqueeze(classes, dim), slopes);
  } catch (const ArgumentError& error) {
    refuse_class(self, error);
  }
}

/// The loss of log-probabilities against `checked_classes`, in their computed dtype.
Tensor class_loss(const Tensor& scores, const Tensor& target, OptionalTensor weight, LossReduction reduction,
                  std::int64_t ignore_index, double smoothing) {
  const Tensor ignored = opyard::eq(target, ignore_index);
  const Tensor classes = opyard::masked_fill(target, ignored, 0);
  Tensor gains = widened(picked(scores, classes));
  const Tensor weights = weight ? weights_of(classes, *weight) : Tensor();
  if (weight) gains = opyard::mul(gains, weights);
  if (smoothing > 0) {
    const double share = smoothing / static_cast<double>(scores.size(class_dim(scores)));
    gains = opyard::add(opyard::mul(gains, 1 - smoothing), weighted_sum(scores, weight), share);
  }
  const Tensor losses = opyard::masked_fill(opyard::neg(gains), ignored, 0);
  if (reduction != LossReduction::Mean) return reduced_loss(losses, reduction);
  const Tensor counted = weight ? opyard::masked_fill(weights, ignored, 0) : opyard::logical_not(ignored);
  return opyard::div(opyard::sum(losses), opyard::sum(counted));
}

/// The loss of log-probabilities against probabilities of their shape.
Tensor probability_loss(const Tensor& scores, Tensor target, OptionalTensor weight, LossReduction reduction,
                        double smoothing) {
  const std::int64_t classes = scores.size(class_dim(scores));
  if (classes == 0 && reduction == LossReduction::Mean) return opyard::mean(scores);  // NaN, as in PyTorch.
  if (smoothing > 0) {
    target = opyard::add(opyard::mul(target, 1 - smoothing), smoothing / static_cast<double>(classes));
  }
  return reduced_loss(opyard::neg(weighted_sum(opyard::mul(scores, target), weight)), reduction);
}

}  // namespace

Tensor reduced_loss(const Tensor& losses, LossReduction reduction) {
  if (reduction == LossReduction::None) return losses;
  return reduction == LossReduction::Mean ? opyard::mean(losses) : opyard::sum(losses);
}

Tensor mse_loss(const Tensor& self, const Tensor& target, std::int64_t reduction) {
  const LossReduction wanted = parse_loss_reduction(reduction);
  const Operand operands[] = {{"self", self}, {"target", target}};
  const ScalarType dtype = promoted_dtype(traits::floats, operands);
  // Only so that an error names these arguments.
  if (self.sizes() != target.sizes()) broadcast_sizes(operands);
  const Tensor errors = opyard::sub(as(self, computed_dtype(dtype)), as(target, computed_dtype(dtype)));
  return as(reduced_loss(opyard::mul(errors, errors), wanted), dtype);
}

Tensor nll_loss(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                std::int64_t ignore_index) {
  const LossReduction wanted = parse_loss_reduction(reduction);
  const Tensor classes = checked_rows(self, target, weight);
  return as(class_loss(self, classes, weight, wanted, ignore_index, 0), self.dtype());
}

Tensor nll_loss2d(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                  std::int64_t ignore_index) {
  const LossReduction wanted = parse_loss_reduction(reduction);
  const Tensor classes = checked_pixels(self, target, weight);
  return as(class_loss(self, classes, weight, wanted, ignore_index, 0), self.dtype());
}

Tensor nll_loss_nd(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                   std::int64_t ignore_index) {
  const LossReduction wanted = parse_loss_reduction(reduction);
  check_scores(self, weight);
  const Tensor classes = checked_classes(self, target, weight);
  return as(class_loss(self, classes, weight, wanted, ignore_index, 0), self.dtype());
}

std::tuple<Tensor, Tensor> nll_loss_forward(const Tensor& self, const Tensor& target, OptionalTensor weight,
                                            std::int64_t reduction, std::int64_t ignore_index) {
  const Tensor rows = checked_rows(self, target, weight);
  return with_total_weight(opyard::nll_loss(self, target, weight, reduction, ignore_index), rows, weight,
                           ignore_index);
}

std::tuple<Tensor, Tensor> nll_loss2d_forward(const Tensor& self, const Tensor& target, OptionalTensor weight,
                                              std::int64_t reduction, std::int64_t ignore_index) {
  const Tensor pixels = checked_pixels(self, target, weight);
  return with_total_weight(opyard::nll_loss2d(self, target, weight, reduction, ignore_index), pixels, weight,
                           ignore_index);
}

Tensor nll_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         OptionalTensor weight, std::int64_t reduction, std::int64_t ignore_index,
                         const Tensor& total_weight) {
  return class_loss_gradient(grad_output, self, checked_rows(self, target, weight), weight,
                             parse_loss_reduction(reduction), ignore_index, total_weight);
}

Tensor nll_loss2d_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                           OptionalTensor weight, std::int64_t reduction, std::int64_t ignore_index,
                           const Tensor& total_weight) {
  return class_loss_gradient(grad_output, self, checked_pixels(self, target, weight), weight,
                             parse_loss_reduction(reduction), ignore_index, total_weight);
}

Tensor mse_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         std::int64_t reduction) {
  const bool is_mean = parse_loss_reduction(reduction) == LossReduction::Mean;
  const Operand operands[] = {{"grad_output", grad_output}, {"self", self}, {"target", target}};
  const ScalarType dtype = promoted_dtype(traits::floats, operands);
  const Dims sizes = broadcast_sizes(operands);
  const double factor = is_mean ? 2 / static_cast<double>(self.numel()) : 2;
  const Tensor errors = opyard::sub(widened(self), widened(target));
  // A single gradient is scaled in place of the errors, which saves a pass.
  const bool is_single = grad_output.numel() == 1 && grad_output.dtype() == dtype && self.numel() > 0;
  return packed(is_single ? opyard::mul(errors, opyard::mul(widened(grad_output), factor))
                          : opyard::mul(opyard::mul(errors, factor), grad_output),
                sizes, dtype);
}

Tensor cross_entropy_loss(const Tensor& self, const Tensor& target, OptionalTensor weight,
                          std::int64_t reduction, std::int64_t ignore_index, double label_smoothing) {
  const LossReduction wanted = parse_loss_reduction(reduction);
  check_scores(self, weight);
  OPYARD_CHECK(!(label_smoothing > 1), "'label_smoothing' must be at most 1, not {}", label_smoothing);
  const auto scores = [&] { return opyard::log_softmax(widened(self), class_dim(self)); };
  if (target.sizes() != self.sizes()) {
    const Tensor classes = checked_classes(self, target, weight);
    return as(class_loss(scores(), classes, weight, wanted, ignore_index, label_smoothing), self.dtype());
  }

  OPYARD_CHECK(dtypes::floating.contains(target.dtype()),
               "'target' has the shape of 'self', so it must hold floating-point probabilities, not {}",
               target.dtype());
  OPYARD_CHECK(ignore_index < 0, "'ignore_index' is {}, but 'target' holds probabilities", ignore_index);
  const ScalarType dtype = promote(promote(self.dtype(), target.dtype()), (weight ? *weight : self).dtype());
  return as(probability_loss(scores(), widened(target), weight, wanted, label_smoothing), dtype);
}

}  // namespace opyard::kernels::composite
