#include "kernels/cuda/elementwise.h"

#include <cstring>

#include <opyard/kernel/broadcast.h>

#include "kernels/cuda/copies.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels::cuda {
namespace {

/// `value` once it is converted first to `via` and then to `dtype`.
MapInput constant_input(Scalar value, ScalarType via, ScalarType dtype) {
  MapInput input{.kind = MapInput::Kind::Constant, .data = nullptr, .constant = {}};
  if (via != dtype) value = rounded_to(via, value);
  visit_dtype<dtypes::standard | dtypes::complex>(dtype, [&]<class T>() {
    const T element = scalar_cast<T>(value);
    std::memcpy(input.constant, &element, sizeof(T));
  });
  return input;
}

void raise_zero_divisor(const Fault& fault) {
  refuse_zero_divisor(fault.argument, static_cast<ScalarType>(fault.limit));
}

/// Refuses a divisor that the host can see is 0. Returns where a kernel reports one that it cannot.
FaultReport checked_divisor(std::string_view name, const MapInput& divisor, ScalarType dtype) {
  if (divisor.kind == MapInput::Kind::Constant) {
    constexpr std::byte zero[sizeof divisor.constant] = {};
    if (std::memcmp(divisor.constant, zero, sizeof zero) == 0) refuse_zero_divisor(name, dtype);
    return {};
  }
  return report_of(
      {.raise = raise_zero_divisor, .argument = name, .limit = static_cast<std::int64_t>(dtype)});
}

/// Contiguous operands of one shape are a single loop, and need no plan.
Walk walk_for(const Tensor& out, std::span<const Tensor> inputs, int width) {
  LoopPlan::Loop whole{out.numel(), {1}};
  bool is_flat = out.is_contiguous();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].defined()) continue;
    whole.strides[i + 1] = inputs[i].numel() == 1 ? 0 : 1;
    is_flat =
        is_flat && inputs[i].is_contiguous() && (inputs[i].numel() == 1 || inputs[i].numel() == whole.size);
  }
  if (is_flat) return Walk({&whole, 1}, width);

  const std::size_t ndim = out.sizes().size();
  Dims strides[max_operands];
  strides[0] = broadcast_strides(out, ndim);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    strides[i + 1] = inputs[i].defined() ? broadcast_strides(inputs[i], ndim) : Dims(ndim, 0);
  }
  return Walk(LoopPlan(out.sizes(), std::span(strides, inputs.size() + 1)).loops(), width);
}

}  // namespace

void map(MapLauncher launcher, const ElementwisePlan& plan, const Tensor& out) {
  if (out.numel() == 0) return;
  if (const ScalarType answers = answer_dtype(plan.traits, plan.promoted); answers != out.dtype()) {
    const Tensor wide = make_scratch(out.sizes(), answers);
    map(launcher, plan, wide);
    copy_converting(out, wide);
    return;
  }
  const std::span operands = plan.bound();
  const ScalarType computed = computed_dtype(plan.promoted);
  const bool keeps_condition = plan.traits.has(traits::has_condition) && !is_complex(plan.promoted);
  MapInput inputs[max_arity] = {};
  Tensor held[max_arity];
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Tensor* const tensor = operands[i].tensor;
    const ScalarType via =
        plan.traits.has(traits::exact_scalars) && i > 0 && (tensor == nullptr || tensor->numel() == 1)
            ? computed
            : plan.promoted;
    if (tensor == nullptr || (tensor->device().is_cpu() && tensor->numel() == 1)) {
      inputs[i] =
          constant_input(tensor == nullptr ? operands[i].scalar : only_element(*tensor), via, computed);
      continue;
    }
    held[i] = i == 0 && keeps_condition ? *tensor : converted(*tensor, via);
    inputs[i] = {
        via == plan.promoted ? MapInput::Kind::Elements : MapInput::Kind::Single, device_data(held[i]), {}};
  }

  const auto launch_with = [&](const FaultReport& report) {
    launcher({device_data(out),
              {inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]},
              report,
              walk_for(out, std::span(held, std::min(operands.size(), max_operands - 1)),
                       pack_bytes / static_cast<int>(element_size(plan.promoted)))});
  };
  if (!plan.traits.has(traits::divides) || is_floating_point(plan.promoted)) {
    launch_with({});
    return;
  }
  const FaultReport zero_divisor = checked_divisor(operands[1].name, inputs[1], plan.promoted);
  // The kernel that divides reports too, but by then it has written.
  if (held[1].defined() && WriteGuard::is_active()) report_zeros(held[1], zero_divisor);
  launch_with(zero_divisor);
  await_faults_if_blocking();
}

}  // namespace opyard::kernels::cuda
