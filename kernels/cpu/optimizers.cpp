#include "kernels/cpu/optimizers.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include <opyard/kernel/overlap.h>
#include <opyard/kernel/parallel.h>

#include "kernels/cpu/patch.h"
#include "kernels/cpu/staging.h"
#include "kernels/cpu/tiles.h"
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

#include "kernels/cpu/widened_loads.inc"
#include "kernels/plans/optimizer_formulas.inc"

/// The loops take these as they lie. Any other passes through a buffer of float32.
constexpr DtypeSet loop_dtypes =
    loads_vectors<Float16> ? dtypes::floating : wide_floats | ScalarType::BFloat16;

template <class T>
struct RuleMath {
  using Tag = hn::ScalableTag<T>;
  using Value = hn::Vec<Tag>;

  static Value number(double value) { return hn::Set(Tag(), static_cast<T>(value)); }
  static HWY_INLINE Value sqrt(Value x) { return hn::Sqrt(x); }
  static HWY_INLINE Value maximum(Value a, Value b) {
    return hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(b)), b, a);
  }
};

/// With the `Count` of operands known, they stay in registers, and most of the rule's branches fold.
template <class T, std::size_t Count>
void apply_to_vectors(OptimizerRule rule, const StepFactors<double>& given, void* const* data,
                      std::int64_t count) {
  using M = RuleMath<Computed<T>>;
  const typename M::Tag tag;
  const StepFactors<typename M::Value> factors{M::number(given.grad_scale), M::number(given.rate),
                                               M::number(given.shrinking), M::number(given.correction)};
  const RuleConstants<typename M::Value> constants(rule, M::number);
  rule.operand_count = Count;
  T* operands[Count];
#pragma GCC unroll 5
  for (std::size_t i = 0; i < Count; ++i) operands[i] = static_cast<T*>(data[i]);
  for (std::int64_t at = 0; at < count; at += hn::Lanes(tag)) {
    typename M::Value x[max_optimizer_operands];
#pragma GCC unroll 5
    for (std::size_t i = 0; i < Count; ++i) x[i] = load_widened(operands[i] + at);
    apply_rule<M>(rule, constants, factors, x);
#pragma GCC unroll 5
    for (std::size_t i = 0; i < Count; ++i) {
      if (i != 1 || rule.unscales) store_narrowed(x[i], operands[i] + at);
    }
  }
}

template <class T>
auto rule_loop(std::size_t operand_count) {
  constexpr decltype(&apply_to_vectors<T, 2>) loops[] = {apply_to_vectors<T, 2>, apply_to_vectors<T, 3>,
                                                         apply_to_vectors<T, 4>, apply_to_vectors<T, 5>};
  return loops[operand_count - 2];
}

/// Returns whether all were finite.
template <class T>
bool unscale_vectors(void* data, double factor, std::int64_t count) {
  const SumTag<T> tag;
  T* const elements = static_cast<T*>(data);
  const auto times = RuleMath<Computed<T>>::number(factor);
  // Only a finite number less itself is 0.
  auto bits = hn::Zero(tag);
  for (std::int64_t at = 0; at < count; at += hn::Lanes(tag)) {
    const auto x = load_widened(elements + at);
    bits = hn::Or(bits, hn::Sub(x, x));
    store_narrowed(x * times, elements + at);
  }
  return hn::AllTrue(tag, hn::Eq(bits, hn::Zero(tag)));
}

/// Calls `apply<T>(data, length)` for `count` elements from `first` on of tensors that are dense, with the
/// same strides. It may go on to the end of a vector, and writes to all but tensor `constant`.
template <class Apply>
void for_computed_runs(std::span<const Tensor> tensors, std::size_t constant, std::int64_t first,
                       std::int64_t count, const Apply& apply) {
  const ScalarType dtype = tensors[0].dtype();
  const ScalarType wide = loop_dtypes.contains(dtype) ? dtype : computed_dtype(dtype);
  void* data[max_optimizer_operands] = {};
  std::int64_t done = dtype == wide ? count - count % static_cast<std::int64_t>(max_vector_bytes) : 0;
  for (std::size_t i = 0; i < tensors.size(); ++i) data[i] = element_at(tensors[i], first);
  const auto run = [&](std::int64_t length) {
    visit_dtype<loop_dtypes>(wide, [&]<class T>() { apply.template operator()<T>(data, length); });
  };
  run(done);

  // Such a dtype, and the elements after the last whole vector, pass through buffers.
  constexpr std::int64_t capacity = 1024;
  alignas(max_vector_bytes)
      std::byte buffers[max_optimizer_operands][capacity * sizeof(float) + max_vector_bytes];
  for (; done < count; done += capacity) {
    const std::int64_t length = std::min(capacity, count - done);
    const auto own = [&](std::size_t i) { return Patch{element_at(tensors[i], first + done), dtype, 0}; };
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      data[i] = buffers[i];
      convert({data[i], wide, 0}, own(i), 1, length);
      std::fill_n(buffers[i] + length * element_size(wide), max_vector_bytes, std::byte());
    }
    run(length);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (i != constant) convert(own(i), {data[i], wide, 0}, 1, length);
    }
  }
}

void update_elements(const OptimizerRule& rule, const double (&numbers)[3], const Tensor* tensors,
                     std::int64_t first, std::int64_t count) {
  const StepFactors<double> factors = step_factors(rule, numbers[0], numbers[1], numbers[2]);
  for_computed_runs({tensors, rule.operand_count}, rule.unscales ? max_optimizer_operands : 1, first, count,
                    [&]<class T>(void* const* data, std::int64_t length) {
                      rule_loop<T>(rule.operand_count)(rule, factors, data, length);
                    });
}

bool unscale_elements(const Tensor& tensor, double factor, std::int64_t first, std::int64_t count) {
  bool is_finite = true;
  for_computed_runs({&tensor, 1}, max_optimizer_operands, first, count,
                    [&]<class T>(void* const* data, std::int64_t length) {
                      is_finite &= unscale_vectors<T>(data[0], factor, length);
                    });
  return is_finite;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {
namespace {

HWY_EXPORT(update_elements);
HWY_EXPORT(unscale_elements);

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

void check_and_unscale(TensorList self, const Tensor& found_inf, const Tensor& inv_scale) {
  check_unscaling(self, found_inf, inv_scale);
  const double factor = only_element(inv_scale).to_double();
  for (const Tensor& tensor : self) {
    const Tensor dense = staged_result(tensor, tensor.dtype());
    if (!dense.is_same(tensor)) copy_converting(dense, tensor);
    // Relaxed: the end of the loop orders these stores before the load.
    std::atomic<bool> is_finite = true;
    parallel_for(0, dense.numel(), grain_size, [&](std::int64_t from, std::int64_t to) {
      if (!HWY_DYNAMIC_DISPATCH(unscale_elements)(dense, factor, from, to - from))
        is_finite.store(false, std::memory_order_relaxed);
    });
    unstage(tensor, dense);
    if (!is_finite.load(std::memory_order_relaxed)) set_all(found_inf, 1);
  }
}

}  // namespace opyard::kernels::cpu
#endif
