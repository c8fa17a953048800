// The common vector norms and `nansum`, each in one pass of the driver of reductions, and the
// gradient of a weight norm.

#include "kernels/plans/vector_norms.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <aten/kernels/statistics.h>
#include <aten/kernels/vector_norms.h>
#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/parallel.h>
#include <opyard/tensor/memory.h>

#include "kernels/cpu/reductions.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/vector_product_loops.h"
#include "kernels/cpu/workspace.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels::cpu {
namespace {

/// A contiguous tensor with elements, as `[outer, slices, inner]`.
struct SliceLayout {
  std::int64_t outer;
  std::int64_t slices;
  std::int64_t inner;

  /// Calls `body(slice, offset)` for each element of the slices from `first` to `end`, in vectors.
  template <class Body>
  void for_each(std::int64_t first, std::int64_t end, const Body& body) const {
    for (std::int64_t start = 0; start < outer * slices; start += slices) {
      if (inner == 1) {
#pragma omp simd
        for (std::int64_t slice = first; slice < end; ++slice) body(slice, start + slice);
        continue;
      }
      for (std::int64_t slice = first; slice < end; ++slice) {
        const std::int64_t offset = (start + slice) * inner;
#pragma omp simd
        for (std::int64_t i = offset; i < offset + inner; ++i) body(slice, i);
      }
    }
  }
};

template <class T>
void weight_norm_gradients(T* of_v, T* of_g, const T* grad, const T* v, const T* g, const T* norms,
                           SliceLayout layout) {
  const Workspace memory(2 * layout.slices, sizeof(T));
  T* const scales = memory.data<T>();
  T* const shares = scales + layout.slices;
  const std::int64_t inner = layout.inner;
  parallel_for(
      0, layout.slices, grain_size / (layout.outer * inner), [=](std::int64_t first, std::int64_t end) {
        std::fill(of_g + first, of_g + end, 0);
        if (inner == 1) {
          layout.for_each(first, end,
                          [=](std::int64_t slice, std::int64_t i) { of_g[slice] += grad[i] * v[i]; });
        } else {
          const auto add_dot = vector_product_loops(dtype_of<T>, false).add_dot;
          for (std::int64_t start = 0; start < layout.outer * layout.slices; start += layout.slices) {
            for (std::int64_t slice = first; slice < end; ++slice)
              add_dot(of_g + slice, grad + (start + slice) * inner, v + (start + slice) * inner, inner);
          }
        }
        for (std::int64_t slice = first; slice < end; ++slice) {
          of_g[slice] /= norms[slice];
          scales[slice] = g[slice] / norms[slice];
          shares[slice] = of_g[slice] / norms[slice];
        }
        layout.for_each(first, end, [=](std::int64_t slice, std::int64_t i) {
          of_v[i] = (grad[i] - v[i] * shares[slice]) * scales[slice];
        });
      });
}

}  // namespace

Tensor vector_norm(const Tensor& self, Scalar ord, std::optional<IntList> dim, bool keepdim,
                   std::optional<ScalarType> dtype) {
  ReducePlan plan = plan_vector_norm(self, ord, dim, keepdim, dtype);
  const double order = ord.to_double();
  // Any norm of one element is its magnitude.
  if (std::abs(order) > 0 && self.is_contiguous() && plan.result.dtype == self.dtype() &&
      count_of(plan.result.sizes) == self.numel())
    return make_alias(opyard::view(opyard::abs(self), plan.result.sizes));
  const bool picks = order == std::numeric_limits<double>::infinity();
  if (!dtypes::floating.contains(self.dtype()) || (order != 0 && order != 1 && order != 2 && !picks))
    return composite::vector_norm(self, ord, dim, keepdim, dtype);
  if (picks) plan.reduction.statistic = Statistic::Max;
  plan.reduction.takes_root = order == 2;
  return reduced_terms(plan, order == 0 ? Term::Nonzero : order == 2 ? Term::Square : Term::Magnitude, self);
}

Tensor nansum(const Tensor& self, std::optional<IntList> dim, bool keepdim, std::optional<ScalarType> dtype) {
  if (!dtypes::floating.contains(self.dtype()) || !dtypes::floating.contains(dtype.value_or(self.dtype())))
    return composite::nansum(self, dim, keepdim, dtype);
  return reduced_terms(plan_total(Statistic::Sum, self, dim, keepdim, dtype), Term::Number, self);
}

std::tuple<Tensor, Tensor> weight_norm_backward(const Tensor& grad_w, const Tensor& saved_v,
                                                const Tensor& saved_g, const Tensor& saved_norms,
                                                std::int64_t dim) {
  const std::size_t along = check_weight_norm_backward(grad_w, saved_v, saved_g, saved_norms, dim);
  if (saved_v.numel() <= 1)
    return composite::weight_norm_backward(grad_w, saved_v, saved_g, saved_norms, dim);
  SliceLayout layout{1, saved_g.numel(), 1};
  for (std::size_t i = 0; i < along; ++i) layout.outer *= saved_v.sizes()[i];
  layout.inner = saved_v.numel() / (layout.outer * layout.slices);
  const ScalarType dtype = computed_dtype(saved_v.dtype());
  const Tensor of_v = make_tensor(saved_v.sizes(), dtype);
  const Tensor of_g = make_tensor(saved_g.sizes(), dtype);
  visit_dtype<wide_floats>(dtype, [&]<class T>() {
    weight_norm_gradients<T>(of_v.data<T>(), of_g.data<T>(), staged_input(grad_w, dtype).data<T>(),
                             staged_input(saved_v, dtype).data<T>(), staged_input(saved_g, dtype).data<T>(),
                             staged_input(saved_norms, dtype).data<T>(), layout);
  });
  return {staged_input(of_v, saved_v.dtype()), staged_input(of_g, saved_g.dtype())};
}

}  // namespace opyard::kernels::cpu
