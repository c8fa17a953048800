#pragma once

// How to write what an element-wise operator computes, once for every backend. Each family has a file of
// functors, which its header includes. A function inlines vector instructions only if it was compiled for
// them, so the CPU includes that file again for each instruction set, with definitions of its own for these
// macros.

#include <cstddef>
#include <numbers>

#include "kernels/plans/scalar_math.h"

namespace opyard::kernels {

/// How a functor treats the dtype to which its operands are promoted. They combine with `|`.
namespace traits {
inline constexpr unsigned bools = 1U;
inline constexpr unsigned integers = 2U;
inline constexpr unsigned floats = 4U;
inline constexpr unsigned numbers = integers | floats;
inline constexpr unsigned bits = bools | integers;
inline constexpr unsigned any_dtype = bools | numbers;
/// A dtype that it does not take becomes float32, where otherwise it is refused.
inline constexpr unsigned else_float32 = 8U;
inline constexpr unsigned as_floats = floats | else_float32;
/// It returns a condition, and the result is bool.
inline constexpr unsigned gives_bool = 16U;
inline constexpr unsigned predicate = any_dtype | gives_bool;
/// As in PyTorch, a single number after the first operand is not rounded to a half dtype.
inline constexpr unsigned exact_scalars = 32U;
/// An integer 0 in the second operand is refused.
inline constexpr unsigned divides = 64U;
/// An integer that wrapped into the promoted dtype would change more than the high bits of the result. The
/// functors that divide or give bools are treated so too.
inline constexpr unsigned no_wrap = 128U;
/// The first operand only chooses among the others, and may keep its dtype of bool or uint8.
inline constexpr unsigned has_condition = 256U;
/// It takes complex dtypes too, for which complex_functors.inc has its body.
inline constexpr unsigned complexes = 1U << 16U;
/// Of complex operands it gives a real number of their precision.
inline constexpr unsigned gives_real = 1U << 17U;
}  // namespace traits

/// All that a plan needs to know of a functor.
struct Traits {
  constexpr Traits(unsigned combined = 0) : bits(combined) {}
  constexpr bool has(unsigned trait) const { return (bits & trait) != 0; }

  unsigned bits;
};

/// The most parameters that a functor has. At most three of them are given tensors.
inline constexpr std::size_t max_arity = 5;

template <class... Parameters>
constexpr std::size_t arity_of(void (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters);
}

/// The one of `traits::bools`, `integers` and `floats` that covers `dtype`, if any does.
constexpr unsigned trait_of(ScalarType dtype) {
  if (dtypes::floating.contains(dtype)) return traits::floats;
  if (dtypes::integral.contains(dtype)) return traits::integers;
  return dtype == ScalarType::Bool ? traits::bools : 0;
}

/// The dtype of the parts of a complex dtype. Any other stays as it is.
constexpr ScalarType real_dtype(ScalarType dtype) {
  if (dtype == ScalarType::Complex64) return ScalarType::Float32;
  return dtype == ScalarType::Complex128 ? ScalarType::Float64 : dtype;
}

/// The dtype of what a functor gives for operands of `dtype`.
constexpr ScalarType answer_dtype(Traits of_functor, ScalarType dtype) {
  if (of_functor.has(traits::gives_bool)) return ScalarType::Bool;
  return of_functor.has(traits::gives_real) ? real_dtype(dtype) : dtype;
}

/// Declares the functor `Name`, whose body follows. That is a template over a vocabulary `M`, such as
/// ScalarMath, and its value type `V`, which every parameter has.
#define OPYARD_FUNCTOR OPYARD_DECLARE_FUNCTOR

/// The functor of a function of floats from <cmath>. Vectors call SLEEF's, of the accuracy that `ulp` names.
/// Further traits may follow.
#define OPYARD_LIBRARY_FUNCTOR(Name, function, ulp, ...) \
  OPYARD_FUNCTOR(Name, traits::as_floats __VA_OPT__(|) __VA_ARGS__, V x) { return std::function(x); }

#define OPYARD_DECLARE_FUNCTOR(Name, its_traits, ...)                                \
  struct Name {                                                                      \
    template <class V>                                                               \
    using Function = void (*)(__VA_ARGS__);                                          \
    static constexpr std::size_t arity = arity_of(Function<int>());                  \
    static constexpr Traits traits = (its_traits);                                   \
    template <class M, class V>                                                      \
    [[gnu::always_inline]] OPYARD_HOST_DEVICE static inline auto apply(__VA_ARGS__); \
  };                                                                                 \
  template <class M, class V>                                                        \
  OPYARD_HOST_DEVICE inline auto Name::apply(__VA_ARGS__)

}  // namespace opyard::kernels
