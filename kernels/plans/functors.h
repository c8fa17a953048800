#pragma once

// What each element-wise operator computes, written once for every backend, and the dtypes it does so in.

#include <cstddef>
#include <numbers>
#include <string_view>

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
}  // namespace traits

/// All that the shape and dtype rule needs to know of a functor.
struct Rule {
  std::string_view op;  ///< The name that errors give.
  unsigned traits;

  constexpr bool has(unsigned trait) const { return (traits & trait) != 0; }
};

/// The most parameters that a functor has. At most three of them are given tensors.
inline constexpr std::size_t max_arity = 4;

template <class... Parameters>
constexpr std::size_t arity_of(void (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters);
}

/// Declares the functor `Name` of the operator `aten::op`, whose body follows. That is a template over a
/// vocabulary `M`, such as ScalarMath, and its value type `V`, which every parameter has.
#define OPYARD_DECLARE_FUNCTOR(Name, op, its_traits, ...)                            \
  struct Name {                                                                      \
    template <class V>                                                               \
    using Function = void (*)(__VA_ARGS__);                                          \
    static constexpr std::size_t arity = arity_of(Function<int>());                  \
    static constexpr Rule rule{"aten::" op, (its_traits)};                           \
    template <class M, class V>                                                      \
    [[gnu::always_inline]] OPYARD_HOST_DEVICE static inline auto apply(__VA_ARGS__); \
  };                                                                                 \
  template <class M, class V>                                                        \
  OPYARD_HOST_DEVICE inline auto Name::apply(__VA_ARGS__)

// A function inlines vector instructions only if it was compiled for them, so the CPU includes these files
// again for each instruction set, with an OPYARD_FUNCTOR of its own.
namespace functors {
#define OPYARD_FUNCTOR OPYARD_DECLARE_FUNCTOR
#include "kernels/plans/arithmetic_functors.inc"
#include "kernels/plans/logic_functors.inc"
#include "kernels/plans/unary_functors.inc"
#undef OPYARD_FUNCTOR
}  // namespace functors

}  // namespace opyard::kernels
