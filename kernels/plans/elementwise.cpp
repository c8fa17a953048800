#include "kernels/plans/elementwise.h"

#include <algorithm>
#include <string>

#include <opyard/detail/format.h>
#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/promotion.h>

#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// "'self' has shape [2] and 'other' has shape [3]", or the like of their dtypes.
std::string listed(std::span<const Operand> operands, bool shapes) {
  std::string text;
  for (const Operand& operand : operands) {
    if (shapes && operand.tensor == nullptr) continue;
    text += fmt::format("{}'{}' ", text.empty() ? "" : " and ", operand.name);
    text += shapes ? fmt::format("has shape {}", to_string(operand.tensor->sizes()))
                   : fmt::format("is {}", to_string(operand.dtype()));
  }
  return text;
}

/// A 0-dim tensor on a device may if its own dtype allows it.
bool may_overflow(const Operand& operand, ScalarType dtype) {
  if (operand.tensor != nullptr && operand.tensor->dtype() == dtype) return false;
  if (const std::optional<Scalar> number = operand.known_number()) return !is_in_range(*number, dtype);
  return operand.tensor->dim() == 0 && promote(operand.tensor->dtype(), dtype) != dtype;
}

}  // namespace

ScalarType Operand::dtype() const {
  if (tensor != nullptr) return tensor->dtype();
  if (scalar.is_float()) return ScalarType::Float32;
  if (scalar.is_complex()) return ScalarType::Complex64;
  if (scalar.exceeds_int64()) return ScalarType::UInt64;
  return scalar.is_int() ? ScalarType::Int64 : ScalarType::Bool;
}

std::optional<Scalar> Operand::known_number() const {
  if (tensor == nullptr) return scalar;
  if (tensor->dim() > 0 || !tensor->device().is_cpu()) return std::nullopt;
  return only_element(*tensor);
}

ScalarType promoted_dtype(Traits traits, std::span<const Operand> operands) {
  // Bool is below every other dtype, so it also stands for none.
  ScalarType of_arrays = ScalarType::Bool;
  ScalarType of_zero_dims = ScalarType::Bool;
  ScalarType of_scalars = ScalarType::Bool;
  const DtypeSet taken =
      traits.has(traits::complexes) ? dtypes::standard | dtypes::complex : dtypes::standard;
  for (const Operand& operand : operands) {
    const ScalarType own = operand.dtype();
    check_dtype(operand.name, own, taken);
    ScalarType& dtype = operand.tensor == nullptr    ? of_scalars
                        : operand.tensor->dim() == 0 ? of_zero_dims
                                                     : of_arrays;
    dtype = dtype == ScalarType::Bool || dtype == own ? own : promote(dtype, own);
  }
  const ScalarType dtype = promote_weakly(of_arrays, promote_weakly(of_zero_dims, of_scalars));
  if (traits.has(trait_of(dtype)) || is_complex(dtype)) return dtype;
  if (traits.has(traits::else_float32)) return ScalarType::Float32;
  const std::string_view wanted = traits.has(traits::bools)      ? "bools or integers"
                                  : traits.has(traits::integers) ? "numbers"
                                                                 : "floating-point numbers";
  OPYARD_FAIL("it takes {}, but {}. Convert the dtype first.", wanted, listed(operands, false));
}

Dims broadcast_sizes(std::span<const Operand> operands) {
  std::size_t ndim = 0;
  for (const Operand& operand : operands) {
    if (operand.tensor != nullptr) ndim = std::max(ndim, operand.tensor->sizes().size());
  }
  Dims sizes(ndim, 1);
  for (const Operand& operand : operands) {
    const IntList own = operand.tensor == nullptr ? IntList() : operand.tensor->sizes();
    for (std::size_t i = 0; i < own.size(); ++i) {
      std::int64_t& size = sizes[ndim - own.size() + i];
      if (size == 1) size = own[i];
      if (own[i] != 1 && own[i] != size) {
        OPYARD_FAIL(
            "{}, which do not broadcast. Counting from the last dimension, the sizes must be equal or 1.",
            listed(operands, true));
      }
    }
  }
  return sizes;
}

void check_fits(const Operand& operand, ScalarType dtype) {
  if (operand.tensor == nullptr) check_fits(operand.name, operand.scalar, dtype);
}

void check_not_wrapped(const Operand& operand, ScalarType dtype) {
  if (!dtypes::integral.contains(dtype)) return;
  if (const std::optional<Scalar> number = operand.known_number()) {
    check_sign(operand.name, *number, dtype);
    check_fits(operand.name, *number, dtype);
  }
}

void refuse_zero_divisor(std::string_view name, ScalarType dtype) {
  OPYARD_FAIL("division by zero: '{}' holds a 0 as {}. Only floating-point numbers can be divided by it.",
              name, dtype);
}

void ElementwisePlan::broadcast(Traits wanted, std::span<const Operand> inputs, ScalarType dtype) {
  promoted = dtype;
  result.sizes = broadcast_sizes(inputs);
  result.dtype = answer_dtype(wanted, dtype);
  result.overwrites = Overwrites::AnyInput;
  bool contiguous = true;
  for (const Operand& input : inputs) {
    if (input.tensor == nullptr) continue;
    contiguous = contiguous && input.tensor->is_contiguous();
    // A 0-dim CPU tensor may accompany a tensor of any device.
    if (result.device.is_cpu()) result.device = input.tensor->device();
  }
  if (contiguous) return;
  Dims strides[max_operands];
  std::size_t tensors = 0;
  for (const Operand& input : inputs) {
    if (input.tensor != nullptr) strides[tensors++] = broadcast_strides(*input.tensor, result.sizes.size());
  }
  result.set_order(memory_order(std::span(strides, tensors)));
}

void ElementwisePlan::widen_for_large_numbers() {
  const bool is_float = is_floating_point(real_dtype(promoted));
  if (is_float && !traits.has(traits::gives_bool)) return;
  if (std::ranges::any_of(bound(), [&](const Operand& operand) { return may_overflow(operand, promoted); }))
    promoted = is_float ? promote(promoted, ScalarType::Float64) : ScalarType::Int64;
}

ElementwisePlan plan_second_pass(const Tensor& out) {
  ElementwisePlan plan;
  plan.describe_and_bind(traits::numbers, {{"self", out}});
  return plan;
}

}  // namespace opyard::kernels
