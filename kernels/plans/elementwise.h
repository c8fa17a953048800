#pragma once

// The shape and dtype rule that all element-wise operators share, and checks of their other arguments. All
// throw ArgumentError.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <opyard/tensor/memory.h>
#include <opyard/value/scalar.h>

#include "kernels/plans/functors.h"

namespace opyard::kernels {

/// An argument that a functor reads: a borrowed tensor, or a Scalar.
struct Operand {
  Operand(const char* argument, const Tensor& value) : name(argument), tensor(&value) {}
  Operand(const char* argument, Scalar value) : name(argument), scalar(value) {}

  const char* name;
  const Tensor* tensor = nullptr;
  Scalar scalar;
};

struct Result {
  Tensor tensor;        ///< It has no gaps, and its elements are not yet set.
  ScalarType promoted;  ///< The dtype that the operands are converted to.
};

/// The one of `traits::bools`, `integers` and `floats` that covers `dtype`.
constexpr unsigned trait_of(ScalarType dtype) {
  return is_floating_point(dtype)    ? traits::floats
         : dtype == ScalarType::Bool ? traits::bools
                                     : traits::integers;
}

/// The dtype to which `rule` promotes these operands, of which at least one is a tensor.
ScalarType promoted_dtype(const Rule& rule, std::span<const Operand> operands);

/// A result of the shape to which the operands broadcast, with its dimensions in their order in memory.
Result broadcast_result(const Rule& rule, std::span<const Operand> operands, ScalarType promoted);

/// Both of the above. Contiguous tensors that are alike take a short cut.
template <std::size_t Count>
Result result_for(const Rule& rule, const Operand (&operands)[Count]) {
  const Tensor* const first = operands[0].tensor;
  bool alike = first != nullptr && first->is_contiguous() && rule.has(trait_of(first->dtype()));
  for (std::size_t i = 1; alike && i < Count; ++i) {
    const Tensor* const other = operands[i].tensor;
    alike = other == nullptr ? is_floating_point(first->dtype())
                             : other->dtype() == first->dtype() && other->sizes() == first->sizes() &&
                                   other->device() == first->device() && other->is_contiguous();
  }
  if (!alike) return broadcast_result(rule, operands, promoted_dtype(rule, operands));
  const ScalarType dtype = first->dtype();
  return {
      make_tensor(first->sizes(), rule.has(traits::gives_bool) ? ScalarType::Bool : dtype, first->device()),
      dtype};
}

/// Refuses a Scalar beyond the range of `dtype`. A tensor passes.
void check_fits(std::string_view op, const Operand& operand, ScalarType dtype);

/// Refuses a single integer that `dtype` cannot hold, if it is a Scalar or on the CPU.
void check_not_wrapped(std::string_view op, const Operand& operand, ScalarType dtype);

/// Whether a Scalar or a 0-dim tensor is beyond the range of the dtype to which it is promoted. One on a
/// device counts as such if its own dtype allows it.
bool may_overflow(const Operand& operand, ScalarType dtype);

/// Likewise for any of them, with no call for the commonest.
inline bool any_may_overflow(std::span<const Operand> operands, ScalarType dtype) {
  for (const Operand& operand : operands) {
    if ((operand.tensor == nullptr || operand.tensor->dtype() != dtype) && may_overflow(operand, dtype))
      return true;
  }
  return false;
}

enum class Side : std::uint8_t { Lower, Upper };

/// A bound of the elements of `dtype`. An integer beyond their range becomes its end if that changes nothing,
/// and is otherwise refused.
Operand checked_bound(std::string_view op, const Operand& bound, ScalarType dtype, Side side);

/// The factor of `other` in a sum of this dtype: `alpha`, or for a difference its negation.
Scalar checked_alpha(std::string_view op, Scalar alpha, ScalarType dtype, bool negate);

void check_not_bool(std::string_view op, const Operand& operand);
/// `condition` must be bool or, if `or_bytes`, uint8.
void check_condition(std::string_view op, const Operand& condition, bool or_bytes);
/// The Scalar exponent of a power of this dtype.
void check_exponent(Scalar exponent, ScalarType dtype);
/// A bound of `hardtanh`, which is truncated for an integer dtype.
Scalar checked_limit(const Operand& limit, ScalarType dtype);
[[noreturn]] void refuse_zero_divisor(std::string_view op, std::string_view name, ScalarType dtype);
[[noreturn]] void refuse_unbounded_clamp();

enum class Rounding : std::uint8_t { None, Trunc, Floor };
Rounding parse_rounding(std::optional<std::string_view> rounding_mode);
/// Whether gelu's `approximate` asks for tanh.
bool is_tanh_approximation(std::string_view approximate);

}  // namespace opyard::kernels
