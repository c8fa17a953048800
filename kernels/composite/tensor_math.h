#pragma once

// The decomposition of the element-wise operators. A functor is written in a vocabulary, and the values of
// this one are whole tensors. Each of its words calls only primitives, so no decomposition leads back to
// itself.

#include <array>
#include <span>
#include <tuple>

#include "kernels/cpu/elementwise.h"

namespace opyard::kernels::functors {
struct Acos;
struct Asin;
struct Atan;
struct Atanh;
struct Tan;
}  // namespace opyard::kernels::functors

namespace opyard::kernels::composite {

/// The words of ScalarMath. A condition is a tensor of bools.
struct TensorWords {
  using Word = const Tensor&;

  /// A constant, with the dtype and the device of the call that this thread is decomposing.
  static Tensor splat(Scalar value);
  static Tensor zero() { return splat(0); }

  static Tensor less(Word a, Word b);
  static Tensor equal(Word a, Word b);
  static Tensor nonzero(Word x);
  static Tensor is_nan(Word x);
  static Tensor is_inf(Word x);
  static Tensor both(Word a, Word b) { return bit_and(a, b); }
  static Tensor either(Word a, Word b) { return select(a, a, b); }
  static Tensor differ(Word a, Word b) { return bit_xor(a, b); }
  static Tensor invert(Word condition);
  static Tensor select(Word condition, Word yes, Word no);

  static Tensor add(Word a, Word b);
  static Tensor sub(Word a, Word b);
  static Tensor mul(Word a, Word b);
  static Tensor neg(Word x);
  static Tensor abs(Word x);
  static Tensor div(Word a, Word b);
  static Tensor fmod(Word a, Word b);
  static Tensor pow(Word base, Word exponent);

  static Tensor ceil(Word x);
  static Tensor floor(Word x);
  static Tensor round(Word x);
  static Tensor trunc(Word x);

  static Tensor bit_and(Word a, Word b);
  static Tensor bit_or(Word a, Word b);
  static Tensor bit_xor(Word a, Word b);

  static Tensor atan2(Word y, Word x);
  static Tensor acosh(Word x);
  static Tensor asinh(Word x);
  static Tensor cosh(Word x);
  static Tensor erf(Word x);
  static Tensor exp(Word x);
  static Tensor expm1(Word x);
  static Tensor log(Word x);
  static Tensor log1p(Word x);
  static Tensor normal_cdf(Word x);
  static Tensor sinh(Word x);
  static Tensor sqrt(Word x);
  static Tensor tanh(Word x);
};

template <bool IsFloat>
struct TensorMath : TensorWords {
  static constexpr bool is_float = IsFloat;
};

using Terms = std::array<Tensor, max_arity>;
using Decomposition = Tensor (*)(const Terms& operands, bool is_float);

template <class Functor>
[[gnu::cold]] Tensor decomposed(const Terms& operands, bool is_float) {
  const auto apply = [&]<bool IsFloat, std::size_t... I>(std::index_sequence<I...>) -> Tensor {
    return Functor::template apply<TensorMath<IsFloat>, Tensor>(operands[I]...);
  };
  constexpr auto all = std::make_index_sequence<Functor::arity>();
  if constexpr (Functor::traits.has(traits::floats) && Functor::traits.has(traits::bits)) {
    return is_float ? apply.template operator()<true>(all) : apply.template operator()<false>(all);
  } else {
    return apply.template operator()<Functor::traits.has(traits::floats)>(all);
  }
}

// These functors call the C library, and not a vocabulary.
template <>
Tensor decomposed<functors::Acos>(const Terms& operands, bool is_float);
template <>
Tensor decomposed<functors::Asin>(const Terms& operands, bool is_float);
template <>
Tensor decomposed<functors::Atan>(const Terms& operands, bool is_float);
template <>
Tensor decomposed<functors::Atanh>(const Terms& operands, bool is_float);
template <>
Tensor decomposed<functors::Tan>(const Terms& operands, bool is_float);

/// Converts the operands as a loop would, and stores the answers.
void fill_decomposed(Decomposition decomposition, const ElementwisePlan& plan, const Tensor& out);

/// The primitives need not take complex numbers, so those go to the CPU's loop and back.
void fill_through_cpu(cpu::RowLoop loop, const ElementwisePlan& plan, const Tensor& out);

template <class... Functors>
void run(const PointwisePlan<Functors...>& plan, const Tensor& out) {
  if constexpr ((Functors::traits.has(traits::complexes) || ...)) {
    static constexpr cpu::RowLoop (*loops[])(ScalarType) = {cpu::loop_of<Functors>...};
    if (is_complex(plan.promoted)) return fill_through_cpu(loops[plan.functor](plan.promoted), plan, out);
  }
  if constexpr ((Functors::traits.has(traits::any_dtype) && ...)) {
    static constexpr Decomposition each[] = {decomposed<Functors>...};
    fill_decomposed(each[plan.functor], plan, out);
    if (plan.has_second_pass) fill_decomposed(each[sizeof...(Functors) - 1], plan_second_pass(out), out);
  }
}

}  // namespace opyard::kernels::composite
