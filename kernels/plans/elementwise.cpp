#include "kernels/plans/elementwise.h"

#include <cmath>
#include <limits>
#include <string>

#include "kernels/plans/loop_plan.h"
#include "kernels/plans/meta.h"
#include "kernels/plans/promotion.h"
#include "kernels/plans/refuse.h"
#include "kernels/plans/scalar_cast.h"
#include "kernels/plans/shapes.h"
#include "kernels/plans/strides.h"

namespace opyard::kernels {
namespace {

/// As a Scalar counts in promotion.
ScalarType dtype_of_operand(const Operand& operand) {
  if (operand.tensor != nullptr) return operand.tensor->dtype();
  if (operand.scalar.is_float()) return ScalarType::Float32;
  return operand.scalar.is_int() ? ScalarType::Int64 : ScalarType::Bool;
}

/// "'self' has shape [2] and 'other' has shape [3]", or the like of their dtypes.
std::string describe(std::span<const Operand> operands, bool shapes) {
  std::string text;
  for (const Operand& operand : operands) {
    if (shapes && operand.tensor == nullptr) continue;
    text += fmt::format("{}'{}' ", text.empty() ? "" : " and ", operand.name);
    text += shapes ? fmt::format("has shape {}", to_string(operand.tensor->sizes()))
                   : fmt::format("is {}", to_string(dtype_of_operand(operand)));
  }
  return text;
}

Dims broadcast_sizes(std::string_view op, std::span<const Operand> operands) {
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
        refuse(op,
               "{}, which do not broadcast. Counting from the last dimension, the sizes must be equal or 1.",
               describe(operands, true));
      }
    }
  }
  return sizes;
}

bool is_integral(ScalarType dtype) { return trait_of(dtype) == traits::integers; }

/// The number of a Scalar, or of a 0-dim CPU tensor.
std::optional<Scalar> known_number(const Operand& operand) {
  if (operand.tensor == nullptr) return operand.scalar;
  if (operand.tensor->dim() > 0 || !operand.tensor->device().is_cpu()) return std::nullopt;
  return only_element(*operand.tensor);
}

}  // namespace

ScalarType promoted_dtype(const Rule& rule, std::span<const Operand> operands) {
  // Bool is below every other dtype, so it also stands for none.
  ScalarType of_arrays = ScalarType::Bool;
  ScalarType of_zero_dims = ScalarType::Bool;
  ScalarType of_scalars = ScalarType::Bool;
  for (const Operand& operand : operands) {
    ScalarType& dtype = operand.tensor == nullptr    ? of_scalars
                        : operand.tensor->dim() == 0 ? of_zero_dims
                                                     : of_arrays;
    dtype = promote(dtype, dtype_of_operand(operand));
  }
  const ScalarType dtype = promote_weakly(of_arrays, promote_weakly(of_zero_dims, of_scalars));
  if (rule.has(trait_of(dtype))) return dtype;
  if (rule.has(traits::else_float32)) return ScalarType::Float32;
  const std::string_view wanted = rule.has(traits::bools)      ? "bools or integers"
                                  : rule.has(traits::integers) ? "numbers"
                                                               : "floating-point numbers";
  refuse(rule.op, "it takes {}, but {}. Convert the dtype first.", wanted, describe(operands, false));
}

Result broadcast_result(const Rule& rule, std::span<const Operand> operands, ScalarType promoted) {
  const Dims sizes = broadcast_sizes(rule.op, operands);
  Dims strides[max_operands];
  std::size_t count = 0;
  Device device;
  bool contiguous = true;
  for (const Operand& operand : operands) {
    if (operand.tensor == nullptr) continue;
    strides[count++] = broadcast_strides(*operand.tensor, sizes.size());
    contiguous = contiguous && operand.tensor->is_contiguous();
    // A 0-dim CPU tensor may accompany a tensor of any device.
    if (device.is_cpu()) device = operand.tensor->device();
  }
  const ScalarType dtype = rule.has(traits::gives_bool) ? ScalarType::Bool : promoted;
  if (contiguous) return {make_tensor(sizes, dtype, device), promoted};
  return {make_ordered_tensor(sizes, memory_order(std::span(strides, count)), dtype, device), promoted};
}

void check_fits(std::string_view op, const Operand& operand, ScalarType dtype) {
  if (operand.tensor == nullptr) check_fits(op, operand.name, operand.scalar, dtype);
}

void check_not_wrapped(std::string_view op, const Operand& operand, ScalarType dtype) {
  if (!is_integral(dtype)) return;
  if (const std::optional<Scalar> number = known_number(operand)) {
    check_sign(op, operand.name, *number, dtype);
    check_fits(op, operand.name, *number, dtype);
  }
}

bool may_overflow(const Operand& operand, ScalarType dtype) {
  if (const std::optional<Scalar> number = known_number(operand)) return !is_in_range(*number, dtype);
  return operand.tensor->dim() == 0 && promote(operand.tensor->dtype(), dtype) != dtype;
}

Operand checked_bound(std::string_view op, const Operand& bound, ScalarType dtype, Side side) {
  if (!is_integral(dtype)) {
    check_fits(op, bound, dtype);
    return bound;
  }
  const std::optional<Scalar> number = known_number(bound);
  if (!number || is_in_range(*number, dtype)) return bound;
  const bool is_lower = side == Side::Lower;
  if (is_lower != (number->to_int() < 0)) check_not_wrapped(op, bound, dtype);
  const std::int64_t highest =
      dtype == ScalarType::UInt8 ? std::numeric_limits<std::uint8_t>::max()
                                 : std::numeric_limits<std::int64_t>::max() >> (64 - 8 * element_size(dtype));
  const std::int64_t lowest = dtype == ScalarType::UInt8 ? 0 : -highest - 1;
  return {bound.name, Scalar(is_lower ? lowest : highest)};
}

Scalar checked_alpha(std::string_view op, Scalar alpha, ScalarType dtype, bool negate) {
  if (alpha.is_bool() && dtype != ScalarType::Bool) {
    refuse(op, "'alpha' is a bool, but the result is {}. Pass a number.", to_string(dtype));
  }
  if (alpha.is_float() && !is_floating_point(dtype)) {
    refuse(op, "'alpha' is a float, but the result is {}. Pass an integer, or floating-point tensors.",
           to_string(dtype));
  }
  if (negate)
    alpha = alpha.is_float() ? Scalar(-alpha.to_double()) : ScalarMath<std::int64_t>::neg(alpha.to_int());
  check_fits(op, {negate ? "-alpha" : "alpha", alpha}, dtype);
  return alpha;
}

void check_not_bool(std::string_view op, const Operand& operand) {
  if (dtype_of_operand(operand) == ScalarType::Bool) {
    refuse(op, "'{}' must hold numbers, but it is bool. Convert it, or use logical_xor or logical_not.",
           operand.name);
  }
}

void check_condition(std::string_view op, const Operand& condition, bool or_bytes) {
  const ScalarType dtype = dtype_of_operand(condition);
  if (dtype != ScalarType::Bool && !(or_bytes && dtype == ScalarType::UInt8)) {
    refuse(op, "'{}' must be bool, but it is {}. Compare it with 0 first.", condition.name, to_string(dtype));
  }
}

void check_exponent(Scalar exponent, ScalarType dtype) {
  if (!is_floating_point(dtype) && exponent.to_double() < 0) {
    refuse("aten::pow", "'exponent' is {}, but {} has no negative powers. Pass a float.", exponent.to_int(),
           to_string(dtype));
  }
  if (dtype != ScalarType::Float32) check_fits("aten::pow", {"exponent", exponent}, dtype);
}

Scalar checked_limit(const Operand& limit, ScalarType dtype) {
  if (is_floating_point(dtype)) return limit.scalar;
  check_fits("aten::hardtanh", limit, ScalarType::Int64);
  return limit.scalar.to_int();
}

void refuse_zero_divisor(std::string_view op, std::string_view name, ScalarType dtype) {
  refuse(op, "division by zero: '{}' holds a 0 as {}. Only floating-point numbers can be divided by it.",
         name, to_string(dtype));
}

void refuse_unbounded_clamp() { refuse("aten::clamp", "'min' and 'max' are both None. Pass at least one."); }

Rounding parse_rounding(std::optional<std::string_view> rounding_mode) {
  if (!rounding_mode) return Rounding::None;
  if (*rounding_mode == "trunc") return Rounding::Trunc;
  if (*rounding_mode == "floor") return Rounding::Floor;
  refuse("aten::div", R"('rounding_mode' must be None, "trunc" or "floor", but it is "{}")", *rounding_mode);
}

bool is_tanh_approximation(std::string_view approximate) {
  if (approximate != "none" && approximate != "tanh") {
    refuse("aten::gelu", R"('approximate' must be "none" or "tanh", but it is "{}")", approximate);
  }
  return approximate == "tanh";
}

Tensor meta::clone(const Tensor& self, std::optional<MemoryFormat> memory_format) {
  const MemoryFormat format = memory_format.value_or(MemoryFormat::Preserve);
  if (format == MemoryFormat::Preserve)
    return result_for({"aten::clone", traits::any_dtype}, {{"self", self}}).tensor;
  return make_formatted_tensor("aten::clone", self.sizes(), format, self.dtype(), self.device());
}

}  // namespace opyard::kernels
