#include "kernels/cpu/optimizers.h"

#include <algorithm>
#include <cmath>

#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/staging.h"
#include "kernels/plans/optimizers.h"
#include "kernels/plans/scalar_cast.h"

// The formulas use the arithmetic operators, which the scalable instruction sets do not have.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/optimizers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/plans/optimizer_formulas.inc"

template <class T>
struct RuleMath {
  using Tag = hn::ScalableTag<T>;
  using Value = hn::Vec<Tag>;

  static HWY_INLINE Value number(double value) { return hn::Set(Tag(), static_cast<T>(value)); }
  static HWY_INLINE Value sqrt(Value x) { return hn::Sqrt(x); }
  static HWY_INLINE Value maximum(Value a, Value b) {
    return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(b)), b, a);
  }
};

/// `rule` is a copy, which no store can change.
template <class T>
void apply_to_vectors(const OptimizerRule rule, const StepFactors<double>& given, void* const* data,
                      std::int64_t count) {
  using M = RuleMath<T>;
  const typename M::Tag tag;
  const StepFactors<typename M::Value> factors{M::number(given.grad_scale), M::number(given.rate),
                                               M::number(given.shrinking), M::number(given.correction)};
  T* operands[max_optimizer_operands];
  for (std::size_t i = 0; i < max_optimizer_operands; ++i) operands[i] = static_cast<T*>(data[i]);
  for (std::int64_t at = 0; at < count; at += hn::Lanes(tag)) {
    typename M::Value x[max_optimizer_operands];
#pragma GCC unroll 5
    for (std::size_t i = 0; i < max_optimizer_operands; ++i)
      x[i] = i < rule.operand_count ? hn::LoadU(tag, operands[i] + at) : hn::Zero(tag);
    apply_rule<M>(rule, factors, x);
#pragma GCC unroll 5
    for (std::size_t i = 0; i < max_optimizer_operands; ++i) {
      if (i < rule.operand_count && (i != 1 || rule.unscales)) hn::StoreU(x[i], tag, operands[i] + at);
    }
  }
}

/// Updates `count` elements from `first` on of tensors that are dense, with the same strides.
void update_elements(const OptimizerRule& rule, const double (&numbers)[3], const Tensor* tensors,
                     std::int64_t first, std::int64_t count) {
  const StepFactors<double> factors = step_factors(rule, numbers[0], numbers[1], numbers[2]);
  const ScalarType dtype = tensors[0].dtype();
  const ScalarType wide = computed_dtype(dtype);
  const auto apply = wide == ScalarType::Float64 ? apply_to_vectors<double> : apply_to_vectors<float>;
  void* data[max_optimizer_operands] = {};
  std::int64_t done = dtype == wide ? count - count % static_cast<std::int64_t>(max_vector_bytes) : 0;
  for (std::size_t i = 0; i < rule.operand_count; ++i) data[i] = element_at(tensors[i], first);
  apply(rule, factors, data, done);

  // Halves, and the elements after the last whole vector, pass through buffers.
  constexpr std::int64_t capacity = 512;
  double buffers[max_optimizer_operands][capacity] = {};
  for (; done < count; done += capacity) {
    const std::int64_t length = std::min(capacity, count - done);
    const auto own = [&](std::size_t i) { return Patch{element_at(tensors[i], first + done), dtype, 0}; };
    for (std::size_t i = 0; i < rule.operand_count; ++i) {
      data[i] = buffers[i];
      convert({data[i], wide, 0}, own(i), 1, length);
    }
    apply(rule, factors, data, length);
    for (std::size_t i = 0; i < rule.operand_count; ++i) {
      if (i != 1 || rule.unscales) convert(own(i), {data[i], wide, 0}, 1, length);
    }
  }
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {
namespace {

HWY_EXPORT(update_elements);

/// `numbers` are the scale of the gradient, the learning rate and the step.
void update_parameter(const OptimizerPlan& plan, std::size_t index, const double (&numbers)[3]) {
  const Tensor& param = plan.operands[0][index];
  const std::span lists(plan.operands, plan.rule.operand_count);
  const bool is_direct = is_dense(param) && std::ranges::all_of(lists, [&](TensorList list) {
                           return list[index].strides() == param.strides();
                         });
  Tensor tensors[max_optimizer_operands];
  for (std::size_t i = 0; i < lists.size(); ++i)
    tensors[i] = is_direct ? lists[i][index] : staged_input(lists[i][index], param.dtype());
  parallel_for(0, param.numel(), grain_size / 2, [&](std::int64_t from, std::int64_t to) {
    HWY_DYNAMIC_DISPATCH(update_elements)(plan.rule, numbers, tensors, from, to - from);
  });
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (i != 1 || plan.rule.unscales) unstage(lists[i][index], tensors[i]);
  }
}

}  // namespace

void optimizer_step(BoxedCall& call) {
  const OptimizerPlan plan = plan_optimizer_step(call);
  const auto number = [](const Tensor& tensor, double otherwise) {
    return tensor.defined() ? only_element(tensor).to_double() : otherwise;
  };
  if (number(plan.found_inf, 0) == 1) return;
  for (std::size_t i = 0; i < plan.operands[0].size(); ++i) {
    update_parameter(plan, i,
                     {number(plan.grad_scale, 1), number(plan.lr_tensor, plan.lr),
                      plan.steps.empty() ? 0 : number(plan.steps[i], 0)});
  }
}

}  // namespace opyard::kernels::cpu
#endif
