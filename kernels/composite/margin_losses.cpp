// The losses that want one score or distance to beat another by a margin.

#include <aten/kernels/margin_losses.h>
#include <opyard/aten/ops/clamp.h>
#include <opyard/aten/ops/gather.h>
#include <opyard/aten/ops/linalg_vector_norm.h>
#include <opyard/aten/ops/minimum.h>
#include <opyard/aten/ops/multilabel_margin_loss_forward.h>
#include <opyard/aten/ops/relu.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/rsub.h>
#include <opyard/aten/ops/scatter.h>
#include <opyard/aten/ops/scatter_add.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/threshold_backward.h>
#include <opyard/aten/ops/where.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/losses.h"
#include "kernels/composite/precision.h"
#include "kernels/plans/elementwise.h"

namespace opyard::kernels::composite {
namespace {

/// The floating-point dtype of a loss of these arguments, which have as many dimensions and broadcast.
ScalarType margin_loss_dtype(std::initializer_list<Operand> operands) {
  const Operand& first = *operands.begin();
  for (const Operand& operand : operands) {
    OPYARD_CHECK(operand.tensor->dim() == first.tensor->dim(),
                 "'{}' and '{}' must have as many dimensions, but have shapes {} and {}", first.name,
                 operand.name, first.tensor->sizes(), operand.tensor->sizes());
  }
  broadcast_sizes(operands);
  return promoted_dtype(traits::as_floats, operands);
}

/// What `multi_margin_loss` and its gradient share.
struct ClassMargins {
  ClassMargins(const Tensor& self, const Tensor& target, Scalar p, Scalar margin, OptionalTensor weight)
      : rows(self) {
    OPYARD_CHECK(!p.is_complex() && (p.to_double() == 1 || p.to_double() == 2), "'p' must be 1 or 2, not {}",
                 p);
    OPYARD_CHECK(!margin.is_complex(), "'margin' must be real, not {}", margin);
    check_dtype("target", target.dtype(), ScalarType::Int64);
    OPYARD_CHECK(target.dim() <= 1 && target.numel() == rows.count,
                 "'self' has shape {}, so 'target' must have shape [{}], not {}", self.sizes(), rows.count,
                 target.sizes());
    if (weight) {
      check_same_dtype("self", self, "weight", *weight);
      OPYARD_CHECK(weight->dim() <= 1 && weight->numel() == rows.classes,
                   "'weight' must have shape [{}], for the classes, not {}", rows.classes, weight->sizes());
    }
    is_squared = p.to_double() == 2;
    classes = opyard::reshape(target, {rows.count, 1});
    const Tensor scores = widened(opyard::reshape(self, {rows.count, rows.classes}));
    Tensor own;
    try {
      own = opyard::gather(scores, 1, classes);
    } catch (const ArgumentError& error) {
      OPYARD_FAIL("each 'target' must be one of the {} classes.\n  {}", rows.classes, error.what());
    }
    excess = scores + opyard::rsub(own, margin.to_double());
    opyard::scatter_(excess, 1, classes, 0);
    if (weight) weights = widened(opyard::gather(opyard::reshape(*weight, {rows.classes, 1}), 0, classes));
  }

  /// A column with an element for each sample, times the weights and over the number of classes.
  Tensor weighted(const Tensor& column) const {
    return (weights.defined() ? column * weights : column) / rows.classes;
  }

  ScoreRows rows;
  bool is_squared;
  Tensor classes;  ///< A column.
  Tensor weights;  ///< Likewise, or undefined.
  Tensor excess;   ///< How far each score is above the target's less the margin. The target's own is 0.
};

}  // namespace

Tensor multi_margin_loss(const Tensor& self, const Tensor& target, Scalar p, Scalar margin,
                         OptionalTensor weight, std::int64_t reduction) {
  const LossReduction wanted = parse_loss_reduction(reduction);
  const ClassMargins margins(self, target, p, margin, weight);
  Tensor terms = opyard::relu(margins.excess);
  if (margins.is_squared) terms = terms * terms;
  const Tensor losses = margins.weighted(opyard::sum(terms, {1}, /*keepdim=*/true));
  return as(reduced_loss(opyard::reshape(losses, target.sizes()), wanted), self.dtype());
}

Tensor multi_margin_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                                  Scalar p, Scalar margin, OptionalTensor weight, std::int64_t reduction) {
  const ClassMargins margins(self, target, p, margin, weight);
  const double factor =
      checked_loss_factor(grad_output, {margins.rows.count}, parse_loss_reduction(reduction));
  const Tensor column = opyard::reshape(as(grad_output, margins.excess.dtype()), {grad_output.numel(), 1});
  const Tensor factors = margins.weighted(column * (margins.is_squared ? 2 * factor : factor));
  const Tensor slopes = margins.is_squared ? opyard::relu(margins.excess) * factors
                                           : opyard::threshold_backward(factors, margins.excess, 0);
  opyard::scatter_add_(slopes, 1, margins.classes, -opyard::sum(slopes, {1}, /*keepdim=*/true));
  return packed(slopes, self.sizes(), self.dtype());
}

Tensor multilabel_margin_loss(const Tensor& self, const Tensor& target, std::int64_t reduction) {
  return std::get<0>(opyard::multilabel_margin_loss_forward(self, target, reduction));
}

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                           std::int64_t reduction) {
  const ScalarType dtype = margin_loss_dtype({{"input1", input1}, {"input2", input2}, {"target", target}});
  const ScalarType computed = computed_dtype(dtype);
  const Tensor leads = as(target, computed) * (as(input1, computed) - as(input2, computed));
  return as(reduced_loss(opyard::clamp(opyard::rsub(leads, margin), 0), parse_loss_reduction(reduction)),
            dtype);
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target, double margin,
                             std::int64_t reduction) {
  const ScalarType dtype = margin_loss_dtype({{"input1", input1}, {"input2", input2}});
  OPYARD_CHECK(target.dim() <= 1 && input1.dim() == target.dim() + 1,
               "'input1' and 'target' must have shapes [batch, features] and [batch], or [features] and [], "
               "not {} and {}",
               input1.sizes(), target.sizes());
  const Tensor a = as(input1, computed_dtype(dtype));
  const Tensor b = as(input2, computed_dtype(dtype));
  const auto length = [](const Tensor& x) { return opyard::sqrt(opyard::sum(x * x, {-1}) + 1e-12); };
  const Tensor cosines = opyard::sum(a * b, {-1}) / (length(a) * length(b));
  const Tensor losses = opyard::where(target == 1, opyard::rsub(cosines, 1), 0) +
                        opyard::where(target == -1, opyard::clamp(cosines - margin, 0), 0);
  return as(reduced_loss(losses, parse_loss_reduction(reduction)), dtype);
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin, double p, double eps, bool swap, std::int64_t reduction) {
  const ScalarType dtype =
      margin_loss_dtype({{"anchor", anchor}, {"positive", positive}, {"negative", negative}});
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return opyard::linalg_vector_norm(as(a, computed_dtype(dtype)) - as(b, computed_dtype(dtype)) + eps, p,
                                      {-1});
  };
  Tensor far = distance(anchor, negative);
  if (swap) far = opyard::minimum(far, distance(positive, negative));
  const Tensor losses = opyard::clamp(distance(anchor, positive) + margin - far, 0);
  return as(reduced_loss(losses, parse_loss_reduction(reduction)), dtype);
}

}  // namespace opyard::kernels::composite
