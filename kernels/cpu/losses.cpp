#include "kernels/plans/losses.h"

#include <algorithm>
#include <numeric>

#include <aten/kernels/elementwise_losses.h>
#include <aten/kernels/losses.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/sum.h>

#include "kernels/cpu/elementwise.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/losses_functors.h"

namespace opyard::kernels::cpu {
namespace {

template <class Functor>
void map_losses(const ElementwisePlan& plan, const Tensor& out) {
  map_slow_path(row_loop<Functor>(plan.promoted), plan, out);
}

/// The mean or the sum of the losses, in their computed dtype.
template <class Functor>
Tensor reduced_losses(PointwisePlan<Functor> terms, LossReduction reduction) {
  terms.result.dtype = computed_dtype(terms.promoted);
  const Tensor losses = terms.result.allocate();
  map_losses<Functor>(terms, losses);
  return reduction == LossReduction::Mean ? opyard::mean(losses) : opyard::sum(losses);
}

/// The other pairs are left to the composite kernels.
bool are_alike_floats(const Tensor& self, const Tensor& other) {
  return dtypes::floating.contains(self.dtype()) && other.dtype() == self.dtype() &&
         other.sizes() == self.sizes();
}

template <class Functor>
Tensor pointwise_loss(const Tensor& self, const Tensor& target, LossReduction reduction) {
  const auto terms = plan_pointwise<Functor>({{"self", self}, {"target", target}});
  if (reduction != LossReduction::None) return staged_input(reduced_losses(terms, reduction), self.dtype());
  Tensor out = terms.result.allocate();
  map_losses<Functor>(terms, out);
  return out;
}

/// The scores and the labels of a multilabel loss, as contiguous matrices.
class LabelledRows {
 public:
  LabelledRows(ScoreRows rows, const Tensor& self, const Tensor& target)
      : classes_(rows.classes),
        scores_(staged_input(self, computed_dtype(self.dtype()))),
        target_(staged_input(target, ScalarType::Int64)) {
    const std::int64_t* const labels = target_.data<std::int64_t>();
    for (std::int64_t i = 0; i < target_.numel(); ++i) {
      OPYARD_CHECK(labels[i] >= -1 && labels[i] < classes_,
                   "each 'target' must be one of the {} classes, or -1, not {}", classes_, labels[i]);
    }
  }

  ScalarType dtype() const { return scores_.dtype(); }

  template <class T>
  const T* scores(std::int64_t row) const {
    return scores_.data<T>() + row * classes_;
  }

  /// Those before the first -1.
  std::span<const std::int64_t> labels(std::int64_t row) const {
    const std::int64_t* const first = target_.data<std::int64_t>() + row * classes_;
    return {first, std::find(first, first + classes_, -1)};
  }

  /// Sets a row of `marks` to 1 at its labels, and to 0 elsewhere.
  template <class T>
  void mark(T* marks, std::int64_t row) const {
    std::fill_n(marks, classes_, T{0});
    for (const std::int64_t label : labels(row)) marks[label] = 1;
  }

 private:
  std::int64_t classes_;
  Tensor scores_;
  Tensor target_;
};

template <class T>
double multilabel_loss(const LabelledRows& rows, std::int64_t row, std::int64_t classes, T* marks) {
  const T* const x = rows.scores<T>(row);
  rows.mark(marks, row);
  double total = 0;
  for (const std::int64_t label : rows.labels(row)) {
    const T lead = 1 - x[label];
    for (std::int64_t c = 0; c < classes; ++c) {
      if (marks[c] == 0) total += std::max(lead + x[c], T{0});
    }
  }
  return total / static_cast<double>(classes);
}

template <class T>
void multilabel_slopes(const LabelledRows& rows, std::int64_t row, std::int64_t classes, T factor, T* out) {
  const T* const x = rows.scores<T>(row);
  const Workspace memory(classes, sizeof(T));
  T* const marks = memory.data<T>();
  rows.mark(marks, row);
  std::fill_n(out, classes, T{0});
  for (const std::int64_t label : rows.labels(row)) {
    const T lead = 1 - x[label];
    std::int64_t rivals = 0;
    for (std::int64_t c = 0; c < classes; ++c) {
      const int is_rival = static_cast<int>(marks[c] == 0) & static_cast<int>(lead + x[c] > 0);
      out[c] += static_cast<T>(is_rival);
      rivals += is_rival;
    }
    out[label] -= static_cast<T>(rivals);
  }
  for (std::int64_t c = 0; c < classes; ++c) out[c] *= factor;
}

}  // namespace

Tensor l1_loss(const Tensor& self, const Tensor& target, std::int64_t reduction) {
  if (!are_alike_floats(self, target)) return composite::l1_loss(self, target, reduction);
  return pointwise_loss<functors::AbsoluteError>(self, target, parse_loss_reduction(reduction));
}

Tensor mse_loss(const Tensor& self, const Tensor& target, std::int64_t reduction) {
  if (!are_alike_floats(self, target)) return composite::mse_loss(self, target, reduction);
  return pointwise_loss<functors::SquaredError>(self, target, parse_loss_reduction(reduction));
}

Tensor mse_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         std::int64_t reduction) {
  if (!are_alike_floats(self, target) || grad_output.dtype() != self.dtype() ||
      (grad_output.dim() > 0 && grad_output.sizes() != self.sizes()))
    return composite::mse_loss_backward(grad_output, self, target, reduction);
  const bool is_mean = parse_loss_reduction(reduction) == LossReduction::Mean;
  const double factor = is_mean ? 2 / static_cast<double>(self.numel()) : 2;
  Tensor out = make_tensor(self.sizes(), self.dtype());
  map_losses<functors::SquaredErrorSlope>(
      plan_pointwise<functors::SquaredErrorSlope>(
          {{"self", self}, {"target", target}, {"factor", factor}, {"grad_output", grad_output}}),
      out);
  return out;
}

void run(const HuberPlan& plan, const Tensor& self, const Tensor& target, const Tensor& out) {
  const auto terms = plan_pointwise<functors::HuberLoss>(
      {{"self", self}, {"target", target}, {"width", plan.shape.width}, {"scale", plan.shape.scale}});
  if (plan.reduction == LossReduction::None) {
    map_losses<functors::HuberLoss>(terms, out);
  } else {
    copy_converting(out, reduced_losses(terms, plan.reduction));
  }
}

void run(const HuberGradientPlan& plan, const Tensor& grad_output, const Tensor& self, const Tensor& target,
         const Tensor& out) {
  const auto slopes = [&](const Operand& factor, const Tensor& result) {
    map_losses<functors::HuberSlope>(
        plan_pointwise<functors::HuberSlope>(
            {{"self", self}, {"target", target}, {"width", plan.shape.width}, factor}),
        result);
  };
  if (plan.shape.scale == 1) {
    slopes({"grad_output", grad_output}, out);
    return;
  }
  // The scale of a narrow parabola could carry a gradient past the largest float.
  if (grad_output.dim() == 0 && plan.shape.scale < 0x1p32) {
    const double gradient = *staged_input(grad_output, ScalarType::Float64).data<double>();
    slopes({"grad_output", gradient * plan.shape.scale}, out);
    return;
  }
  const Tensor staged = staged_result(out, computed_dtype(out.dtype()));
  slopes({"scale", plan.shape.scale}, staged);
  opyard::mul_(staged, grad_output);
  unstage(out, staged);
}

void run(const MultilabelPlan& plan, const Tensor& self, const Tensor& target, const Tensor& output,
         const Tensor& is_target) {
  const std::int64_t count = plan.rows.count;
  const LabelledRows rows(plan.rows, self, target);
  const Tensor marks = staged_result(is_target, rows.dtype(), MemoryFormat::Contiguous);
  const Tensor losses = make_tensor({count}, ScalarType::Float64);
  visit_dtype<wide_floats>(rows.dtype(), [&]<class T>() {
    parallel_for_each(count, 8 * plan.rows.classes, [&](std::int64_t row) {
      losses.data<double>()[row] =
          multilabel_loss(rows, row, plan.rows.classes, marks.data<T>() + row * plan.rows.classes);
    });
  });
  unstage(is_target, marks);
  if (output.dim() == 1) {
    copy_converting(output, losses);
  } else {
    const double total = std::accumulate(losses.data<double>(), losses.data<double>() + count, 0.0);
    set_all(output, plan.reduction == LossReduction::Mean ? total / static_cast<double>(count) : total);
  }
}

void run(const MultilabelGradientPlan& plan, const Tensor& grad_output, const Tensor& self,
         const Tensor& target, const Tensor& /*is_target*/, const Tensor& out) {
  const std::int64_t classes = plan.rows.classes;
  const LabelledRows rows(plan.rows, self, target);
  const Tensor gradients = staged_input(grad_output, ScalarType::Float64);
  const Tensor slopes = staged_result(out, rows.dtype(), MemoryFormat::Contiguous);
  visit_dtype<wide_floats>(rows.dtype(), [&]<class T>() {
    parallel_for_each(plan.rows.count, 8 * classes, [&](std::int64_t row) {
      const double factor = gradients.data<double>()[gradients.numel() == 1 ? 0 : row] * plan.factor;
      multilabel_slopes(rows, row, classes, static_cast<T>(factor), slopes.data<T>() + row * classes);
    });
  });
  unstage(out, slopes);
}

}  // namespace opyard::kernels::cpu
