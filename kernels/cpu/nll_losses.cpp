// The negative log-likelihood losses and their gradients, in one pass over the samples. Whatever is unusual
// or wrong goes to the composite kernels, which have the checks.

#include <cmath>
#include <optional>
#include <utility>

#include <aten/kernels/losses.h>
#include <opyard/kernel/element.h>

#include "kernels/cpu/runs.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/losses.h"

namespace opyard::kernels::cpu {
namespace {

/// The samples of scores of the shape [batch, classes, ...]. It borrows the tensors.
class ClassSamples {
 public:
  /// Whether the arguments are plainly right, and have elements.
  static bool accepts(const Tensor& self, const Tensor& target, OptionalTensor weight,
                      std::int64_t reduction) {
    if (self.dim() < 2 || self.numel() == 0 || !dtypes::floating.contains(self.dtype())) return false;
    if (weight && (weight->dtype() != self.dtype() || weight->sizes() != IntList{self.size(1)})) return false;
    return reduction >= 0 && reduction <= 2 && target.dtype() == ScalarType::Int64 &&
           target.sizes() == IntList(without_classes(self.sizes()));
  }

  /// `each` has the shape of `target`, or is 0-dim.
  ClassSamples(const Tensor& scores, const Tensor& target, OptionalTensor weight, std::int64_t ignore_index,
               const Tensor& each)
      : scores_(scores),
        target_(target),
        weight_(weight),
        ignore_index_(ignore_index),
        plan_(target.sizes(), {{Dims(target.strides()), without_classes(scores.strides()),
                                each.dim() > 0 ? Dims(each.strides()) : Dims(target.dim(), 0)}}) {}

  /// Calls `visit(score, weight, offset in each)` for the samples that are not ignored. It returns false at a
  /// class that is out of range.
  template <class T, class Visit>
  [[gnu::always_inline]] bool for_each(const Visit& visit) const {
    const auto classes = static_cast<std::uint64_t>(scores_.size(1));
    const std::int64_t class_step = scores_.stride(1);
    const std::int64_t ignored = ignore_index_;
    const PerOperand steps = plan_.columns().strides;
    const T* const weights = weight_ ? weight_->data<T>() : nullptr;
    const std::int64_t weight_step = weight_ ? weight_->stride(0) : 0;
    const std::int64_t* const labels = target_.data<std::int64_t>();
    T* const scores = scores_.data<T>();
    bool are_valid = true;
    for_each_run(plan_, 0, target_.numel(), [&](PerOperand offsets, std::int64_t count) {
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t label = labels[offsets[0] + i * steps[0]];
        if (label == ignored) continue;
        if (static_cast<std::uint64_t>(label) >= classes) {
          are_valid = false;
          return;
        }
        visit(scores[offsets[1] + i * steps[1] + label * class_step],
              weights != nullptr ? Computed<T>(weights[label * weight_step]) : 1, offsets[2] + i * steps[2]);
      }
    });
    return are_valid;
  }

 private:
  static Dims without_classes(IntList values) {
    Dims rest(1, values[0]);
    for (const std::int64_t value : values.subspan(2)) rest.push_back(value);
    return rest;
  }

  const Tensor& scores_;
  const Tensor& target_;
  OptionalTensor weight_;
  std::int64_t ignore_index_;
  LoopPlan plan_;
};

Tensor cleared(IntList sizes, ScalarType dtype) {
  Tensor tensor = make_tensor(sizes, dtype);
  set_all(tensor, 0);
  return tensor;
}

/// The loss and the total weight.
std::optional<std::tuple<Tensor, Tensor>> class_loss(const Tensor& self, const Tensor& target,
                                                     OptionalTensor weight, std::int64_t reduction,
                                                     std::int64_t ignore_index) {
  if (!ClassSamples::accepts(self, target, weight, reduction)) return std::nullopt;
  const LossReduction wanted = parse_loss_reduction(reduction);
  const bool reduces = wanted != LossReduction::None;
  if (!reduces && !target.is_contiguous()) return std::nullopt;
  const Tensor loss = reduces ? make_tensor({}, self.dtype()) : cleared(target.sizes(), self.dtype());
  const Tensor total_weight = make_tensor({}, self.dtype());
  const ClassSamples samples(self, target, weight, ignore_index, loss);
  const bool are_valid = visit_dtype<dtypes::floating>(self.dtype(), [&]<class T>() {
    using C = Computed<T>;
    T* const losses = loss.data<T>();
    *total_weight.data<T>() = T(0.0F);
    if (!reduces)
      return samples.for_each<T>(
          [=](T score, C factor, std::int64_t i) { losses[i] = T(-(C(score) * factor)); });
    // Short sums, which are then added up, keep float64 accurate too.
    double sums[2] = {};
    double totals[2] = {};
    std::int64_t count = 0;
    const bool is_done = samples.for_each<T>([&](T score, C factor, std::int64_t /*i*/) {
      sums[0] -= C(score) * factor;
      sums[1] += factor;
      if (++count % 256 != 0) return;
      totals[0] += std::exchange(sums[0], 0);
      totals[1] += std::exchange(sums[1], 0);
    });
    const double sum = totals[0] + sums[0];
    const double total = totals[1] + sums[1];
    *losses = T(static_cast<C>(wanted == LossReduction::Mean ? sum / total : sum));
    *total_weight.data<T>() = T(static_cast<C>(total));
    return is_done;
  });
  if (!are_valid) return std::nullopt;
  return std::tuple(loss, total_weight);
}

std::optional<Tensor> class_loss_gradient(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                                          OptionalTensor weight, std::int64_t reduction,
                                          std::int64_t ignore_index, const Tensor& total_weight) {
  if (!ClassSamples::accepts(self, target, weight, reduction)) return std::nullopt;
  const LossReduction wanted = parse_loss_reduction(reduction);
  if (grad_output.sizes() != (wanted == LossReduction::None ? target.sizes() : IntList()) ||
      grad_output.dtype() != self.dtype() || total_weight.dtype() != self.dtype() || total_weight.dim() > 0)
    return std::nullopt;
  return visit_dtype<dtypes::floating>(self.dtype(), [&]<class T>() -> std::optional<Tensor> {
    using C = Computed<T>;
    const C total = wanted == LossReduction::Mean ? C(*total_weight.data<T>()) : 1;
    if (total == 0 || std::isinf(total)) return std::nullopt;
    Tensor out = cleared(self.sizes(), self.dtype());
    const auto set_slope = [total, gradients = grad_output.data<T>()](T& slope, C factor, std::int64_t i) {
      slope = T(-C(gradients[i]) / total * factor);
    };
    const auto set_shared = [shared = T(-C(*grad_output.data<T>()) / total)](T& slope, C, std::int64_t) {
      slope = shared;
    };
    const ClassSamples samples(out, target, weight, ignore_index, grad_output);
    const bool are_valid =
        weight || grad_output.dim() > 0 ? samples.for_each<T>(set_slope) : samples.for_each<T>(set_shared);
    return are_valid ? std::optional(out) : std::nullopt;
  });
}

}  // namespace

Tensor nll_loss(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                std::int64_t ignore_index) {
  const auto found =
      self.dim() == 2 ? class_loss(self, target, weight, reduction, ignore_index) : std::nullopt;
  return found ? std::get<0>(*found) : composite::nll_loss(self, target, weight, reduction, ignore_index);
}

Tensor nll_loss2d(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                  std::int64_t ignore_index) {
  const auto found =
      self.dim() == 4 ? class_loss(self, target, weight, reduction, ignore_index) : std::nullopt;
  return found ? std::get<0>(*found) : composite::nll_loss2d(self, target, weight, reduction, ignore_index);
}

Tensor nll_loss_nd(const Tensor& self, const Tensor& target, OptionalTensor weight, std::int64_t reduction,
                   std::int64_t ignore_index) {
  const auto found = class_loss(self, target, weight, reduction, ignore_index);
  return found ? std::get<0>(*found) : composite::nll_loss_nd(self, target, weight, reduction, ignore_index);
}

std::tuple<Tensor, Tensor> nll_loss_forward(const Tensor& self, const Tensor& target, OptionalTensor weight,
                                            std::int64_t reduction, std::int64_t ignore_index) {
  const auto found =
      self.dim() == 2 ? class_loss(self, target, weight, reduction, ignore_index) : std::nullopt;
  return found ? *found : composite::nll_loss_forward(self, target, weight, reduction, ignore_index);
}

std::tuple<Tensor, Tensor> nll_loss2d_forward(const Tensor& self, const Tensor& target, OptionalTensor weight,
                                              std::int64_t reduction, std::int64_t ignore_index) {
  const auto found =
      self.dim() == 4 ? class_loss(self, target, weight, reduction, ignore_index) : std::nullopt;
  return found ? *found : composite::nll_loss2d_forward(self, target, weight, reduction, ignore_index);
}

Tensor nll_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         OptionalTensor weight, std::int64_t reduction, std::int64_t ignore_index,
                         const Tensor& total_weight) {
  const auto found = self.dim() == 2 ? class_loss_gradient(grad_output, self, target, weight, reduction,
                                                           ignore_index, total_weight)
                                     : std::nullopt;
  return found ? *found
               : composite::nll_loss_backward(grad_output, self, target, weight, reduction, ignore_index,
                                              total_weight);
}

Tensor nll_loss2d_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                           OptionalTensor weight, std::int64_t reduction, std::int64_t ignore_index,
                           const Tensor& total_weight) {
  const auto found = self.dim() == 4 ? class_loss_gradient(grad_output, self, target, weight, reduction,
                                                           ignore_index, total_weight)
                                     : std::nullopt;
  return found ? *found
               : composite::nll_loss2d_backward(grad_output, self, target, weight, reduction, ignore_index,
                                                total_weight);
}

}  // namespace opyard::kernels::cpu
