#pragma once

// What the losses share, and the plans of those that have a fill.

#include <cstdint>

#include <opyard/kernel/tensor_spec.h>

namespace opyard::kernels {

/// With PyTorch's codes.
enum class LossReduction : std::uint8_t { None, Mean, Sum };

LossReduction parse_loss_reduction(std::int64_t code);

/// Refuses a `grad_output` that does not broadcast to the losses of this shape, or to their reduction.
/// Returns what the reduction multiplies each loss by.
double checked_loss_factor(const Tensor& grad_output, IntList losses, LossReduction reduction);

/// Each loss is `scale * c * (d - c / 2)`, where `d` is `self - target`, and `c` is `d` clamped to `width`.
struct HuberShape {
  double width;
  double scale;
};

HuberShape huber_shape(double delta);
HuberShape smooth_l1_shape(double beta, const Tensor& self, const Tensor& target);

struct HuberPlan {
  HuberShape shape;
  LossReduction reduction;
  TensorSpec result;
};

HuberPlan plan_huber(HuberShape shape, const Tensor& self, const Tensor& target, std::int64_t reduction);

/// Each element is `grad_output * scale * c`.
struct HuberGradientPlan {
  HuberShape shape;
  TensorSpec result;
};

HuberGradientPlan plan_huber_backward(HuberShape shape, const Tensor& grad_output, const Tensor& self,
                                      const Tensor& target, std::int64_t reduction);

/// The scores of a margin loss, as a matrix. They may also be one row, or a 0-dim tensor.
struct ScoreRows {
  explicit ScoreRows(const Tensor& self);

  std::int64_t count;
  std::int64_t classes;
};

struct MultilabelPlan {
  ScoreRows rows;
  LossReduction reduction;
  TensorSpec results[2];
};

MultilabelPlan plan_multilabel(const Tensor& self, const Tensor& target, std::int64_t reduction);

struct MultilabelGradientPlan {
  ScoreRows rows;
  double factor;
  TensorSpec result;
};

MultilabelGradientPlan plan_multilabel_backward(const Tensor& grad_output, const Tensor& self,
                                                const Tensor& target, std::int64_t reduction,
                                                const Tensor& is_target);

}  // namespace opyard::kernels
