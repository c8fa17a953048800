#pragma once

// The element-wise kernels of every backend: from an operator's arguments to a functor and its operands.

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "kernels/plans/elementwise.h"
#include "kernels/plans/scalar_cast.h"

namespace opyard::kernels {

/// A backend supplies `Filler::fill<Functor>(result, operands)`, which sets the elements of a result.
/// Most operators are `unary` or `binary`; the other kernels are for schemas with further arguments.
template <class Filler>
class Elementwise {
 public:
  template <class Functor>
  static Tensor unary(const Tensor& self) {
    return run<Functor>({{"self", self}});
  }

  template <class Functor>
  static Tensor binary(const Tensor& self, const Tensor& other) {
    const Operand operands[] = {{"self", self}, {"other", other}};
    if constexpr (std::same_as<Functor, functors::Maximum> || std::same_as<Functor, functors::Minimum>) {
      if (self.dtype() != other.dtype()) return run_bounded<Functor>(Functor::rule, operands);
    }
    return run<Functor>(operands);
  }

  template <class Functor>
  static Tensor with_scalar(const Tensor& self, Scalar other) {
    return run<Functor>({{"self", self}, {"other", other}});
  }

  // The commonest call on small tensors is worth a copy of the short cuts.
  [[gnu::flatten]] static Tensor add(const Tensor& self, const Tensor& other, Scalar alpha) {
    return sum<functors::Add>("aten::add.Tensor", self, other, alpha);
  }
  static Tensor add_scalar(const Tensor& self, Scalar other, Scalar alpha) {
    return sum<functors::Add>("aten::add.Scalar", self, other, alpha);
  }
  static Tensor sub(const Tensor& self, const Tensor& other, Scalar alpha) {
    return sum<functors::Sub>("aten::sub.Tensor", self, other, alpha);
  }
  static Tensor sub_scalar(const Tensor& self, Scalar other, Scalar alpha) {
    return sum<functors::Sub>("aten::sub.Scalar", self, other, alpha);
  }

  static Tensor div_mode(const Tensor& self, const Tensor& other, std::optional<std::string_view> mode) {
    return divide({{"self", self}, {"other", other}}, parse_rounding(mode));
  }
  static Tensor div_scalar_mode(const Tensor& self, Scalar other, std::optional<std::string_view> mode) {
    return divide({{"self", self}, {"other", other}}, parse_rounding(mode));
  }

  static Tensor pow(const Tensor& self, const Tensor& exponent) {
    return run<functors::Pow>({{"self", self}, {"exponent", exponent}});
  }
  static Tensor pow_of_scalar(Scalar self, const Tensor& exponent) {
    const Operand operands[] = {{"self", self}, {"exponent", exponent}};
    Result out = in_row_major(result_for(functors::Pow::rule, operands));
    return fill<functors::Pow>(out, operands);
  }
  static Tensor pow_to_scalar(const Tensor& self, Scalar exponent) {
    constexpr Rule rule{functors::Pow::rule.op, traits::any_dtype};
    const Operand base{"self", self};
    const Operand operands[] = {base, {"exponent", exponent}};
    Result out = result_for(rule, operands);
    check_exponent(exponent, out.promoted);
    // Between bools, a power is false only for 0 to the 1.
    if (out.promoted == ScalarType::Bool) return fill<functors::Ge>(out, operands);
    const double power = exponent.to_double();
    if (power == 2) return fill<functors::Mul>(out, {base, base});
    if (power == 3) return fill<functors::Cube>(out, {base});
    if (power == -1) return fill<functors::Reciprocal>(out, {base});
    // Roots differ from powers at -0 and -inf, and PyTorch takes them in every dtype but this.
    if (out.promoted != ScalarType::Float16) {
      if (power == 0.5) return fill<functors::Sqrt>(out, {base});
      if (power == -0.5) return fill<functors::Rsqrt>(out, {base});
    }
    return fill<functors::Pow>(out, operands);
  }

  static Tensor clamp(const Tensor& self, std::optional<Scalar> min, std::optional<Scalar> max) {
    return clamp_to(functors::Clamp::rule, self, min, max);
  }
  static Tensor clamp_tensor(const Tensor& self, OptionalTensor min, OptionalTensor max) {
    return clamp_to({functors::Clamp::rule.op, min && max ? traits::numbers : traits::any_dtype}, self, min,
                    max);
  }
  static Tensor hardtanh(const Tensor& self, Scalar min_val, Scalar max_val) {
    constexpr Rule rule{"aten::hardtanh", traits::numbers};
    const ScalarType dtype = promoted_dtype(rule, std::array{Operand("self", self)});
    return run_bounded<functors::Clamp>(rule, {{"self", self},
                                               {"min_val", checked_limit({"min_val", min_val}, dtype)},
                                               {"max_val", checked_limit({"max_val", max_val}, dtype)}});
  }

  static Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other) {
    constexpr Rule rule = functors::Where::rule;
    const Operand operands[] = {{"condition", condition}, {"self", self}, {"other", other}};
    check_condition(rule.op, operands[0], true);
    Result out = broadcast_result(rule, operands, promoted_dtype(rule, std::span(operands).subspan(1)));
    if (self.dtype() != other.dtype()) {
      for (const Operand& branch : std::span(operands).subspan(1))
        check_not_wrapped(rule.op, branch, out.promoted);
    }
    return fill<functors::Where>(out, operands);
  }
  static Tensor masked_fill(const Tensor& self, const Tensor& mask, Scalar value) {
    constexpr Rule rule{"aten::masked_fill", traits::any_dtype};
    const Operand tensors[] = {{"self", self}, {"mask", mask}};
    check_condition(rule.op, tensors[1], false);
    check_fits(rule.op, {"value", value}, self.dtype());
    check_not_wrapped(rule.op, {"value", value}, self.dtype());
    Result out = in_row_major(broadcast_result(rule, tensors, self.dtype()));
    return fill<functors::Where>(out, {tensors[1], {"value", value}, tensors[0]});
  }

  static Tensor gelu(const Tensor& self, std::string_view approximate) {
    return is_tanh_approximation(approximate) ? unary<functors::TanhGelu>(self) : unary<functors::Gelu>(self);
  }
  static Tensor leaky_relu(const Tensor& self, Scalar negative_slope) {
    return activate<functors::LeakyRelu>({{"self", self}, {"negative_slope", negative_slope}});
  }
  static Tensor elu(const Tensor& self, Scalar alpha, Scalar scale, Scalar input_scale) {
    return activate<functors::Elu>(
        {{"self", self}, {"alpha", alpha}, {"scale", scale}, {"input_scale", input_scale}});
  }
  static Tensor softplus(const Tensor& self, Scalar beta, Scalar threshold) {
    return activate<functors::Softplus>({{"self", self}, {"beta", beta}, {"threshold", threshold}});
  }

  static Tensor threshold_backward(const Tensor& grad_output, const Tensor& self, Scalar threshold) {
    // As in PyTorch, the result lies in memory as `self` does.
    const Operand operands[] = {{"self", self}, {"grad_output", grad_output}, {"threshold", threshold}};
    Result out = result_for(functors::ThresholdBackward::rule, operands);
    return fill<functors::ThresholdBackward>(out, {operands[1], operands[0], operands[2]});
  }
  static Tensor gelu_backward(const Tensor& grad_output, const Tensor& self, std::string_view approximate) {
    const Operand operands[] = {{"grad_output", grad_output}, {"self", self}};
    return is_tanh_approximation(approximate) ? run<functors::TanhGeluBackward>(operands)
                                              : run<functors::GeluBackward>(operands);
  }
  template <class Functor>
  static Tensor from_output(const Tensor& grad_output, const Tensor& output) {
    return run<Functor>({{"grad_output", grad_output}, {"output", output}});
  }

 private:
  template <class Functor>
  using Operands = Operand[Functor::arity];

  /// For the operators whose result PyTorch makes contiguous, so that its callers may `view` it.
  static Result in_row_major(Result out) {
    const Tensor& model = out.tensor;
    if (!model.is_contiguous()) out.tensor = make_tensor(model.sizes(), model.dtype(), model.device());
    return out;
  }

  template <class Functor>
  static Tensor fill(Result& out, const Operands<Functor>& operands) {
    if constexpr (Functor::rule.has(traits::gives_bool) && Functor::arity > 1) {
      if (any_may_overflow(operands, out.promoted))
        out.promoted = is_floating_point(out.promoted) ? ScalarType::Float64 : ScalarType::Int64;
    } else if constexpr (Functor::rule.has(traits::no_wrap | traits::divides)) {
      if (!is_floating_point(out.promoted) && any_may_overflow(operands, out.promoted))
        return fill_from_int64<Functor>(out, operands);
    }
    Filler::template fill<Functor>(out, operands);
    return std::move(out.tensor);
  }

  /// Only the result wraps.
  template <class Functor>
  [[gnu::noinline]] static Tensor fill_from_int64(Result& out, const Operands<Functor>& operands) {
    const Tensor& model = out.tensor;
    Result wide{make_strided_tensor(model.sizes(), model.strides(), ScalarType::Int64, model.device()),
                ScalarType::Int64};
    Filler::template fill<Functor>(wide, operands);
    // It changes no integer, and its operand is converted like any other.
    return fill<functors::Trunc>(out, {{"self", wide.tensor}});
  }

  template <class Functor>
  static Tensor run(const Operands<Functor>& operands) {
    Result out = result_for(Functor::rule, operands);
    return fill<Functor>(out, operands);
  }

  /// Each operand of a maximum is a lower bound of the result, and each of a minimum an upper one.
  template <class Functor>
  static Tensor run_bounded(const Rule& rule, const Operands<Functor>& operands) {
    Result out = result_for(rule, operands);
    const auto bound = [&](std::size_t i, Side side) {
      return checked_bound(rule.op, operands[i], out.promoted, side);
    };
    if constexpr (std::same_as<Functor, functors::Clamp>) {
      return fill<Functor>(out, {operands[0], bound(1, Side::Lower), bound(2, Side::Upper)});
    } else {
      constexpr Side side = std::same_as<Functor, functors::Maximum> ? Side::Lower : Side::Upper;
      return fill<Functor>(out, {bound(0, side), bound(1, side)});
    }
  }

  /// The operands after the first are parameters, which take no part in promotion.
  template <class Functor>
  static Tensor activate(const Operands<Functor>& operands) {
    Result out = result_for(Functor::rule, {operands[0]});
    for (const Operand& operand : operands)
      check_fits(Functor::rule.op, operand, computed_dtype(out.promoted));
    return fill<Functor>(out, operands);
  }

  template <class Functor, class Other>
  static Tensor sum(std::string_view op, const Tensor& self, const Other& other, Scalar alpha) {
    constexpr bool subtracts = std::same_as<Functor, functors::Sub>;
    const Rule rule{op, Functor::rule.traits};
    const Operand operands[] = {{"self", self}, {"other", other}};
    if constexpr (subtracts) {
      for (const Operand& operand : operands) check_not_bool(op, operand);
    }
    Result out = result_for(rule, operands);
    if (is_integer_one(alpha)) return fill<Functor>(out, operands);
    const Operand factor{"alpha", checked_alpha(op, alpha, out.promoted, subtracts)};
    return fill<functors::AddScaled>(out, {operands[0], operands[1], factor});
  }

  static Tensor divide(const Operand (&operands)[2], Rounding rounding) {
    if (rounding == Rounding::None) return run<functors::Div>(operands);
    if (rounding == Rounding::Floor) return run<functors::FloorDiv>(operands);
    // PyTorch rounds the quotient of two tensors to a half dtype before it truncates.
    const ScalarType dtype = promoted_dtype(functors::TruncDiv::rule, operands);
    const Tensor* const divisor = operands[1].tensor;
    if (dtype != computed_dtype(dtype) && divisor != nullptr && divisor->numel() != 1) {
      return unary<functors::Trunc>(run<functors::Div>(operands));
    }
    return run<functors::TruncDiv>(operands);
  }

  template <class Bound>
  static Tensor clamp_to(const Rule& rule, const Tensor& self, const Bound& min, const Bound& max) {
    if (min && max) return run_bounded<functors::Clamp>(rule, {{"self", self}, {"min", *min}, {"max", *max}});
    if (min) return run_bounded<functors::Maximum>(rule, {{"self", self}, {"min", *min}});
    if (max) return run_bounded<functors::Minimum>(rule, {{"self", self}, {"max", *max}});
    refuse_unbounded_clamp();
  }
};

/// Meta has no elements to set.
struct NoElements {
  template <class Functor>
  static void fill(const Result& /*out*/, std::span<const Operand> /*operands*/) {}
};

using OnMeta = Elementwise<NoElements>;

}  // namespace opyard::kernels
