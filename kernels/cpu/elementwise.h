#pragma once

// The element-wise kernels of the CPU.

#include "kernels/cpu/map.h"
#include "kernels/cpu/offer.h"
#include "kernels/plans/elementwise_kernels.h"

namespace opyard::kernels {
namespace cpu {

/// The loop of a functor for a dtype that it takes, compiled for the widest vectors that this CPU has. That
/// of a half dtype computes in float.
template <class Functor>
RowLoop row_loop(ScalarType dtype);

/// Throws ArgumentError if an element of `out` would be an integer divided by 0.
void check_divisor(std::string_view op, const Result& out, const Operand& divisor);

struct Loops {
  template <class Functor>
  static void fill(Result& out, const Operand (&operands)[Functor::arity]) {
    if constexpr (Functor::rule.has(traits::divides)) check_divisor(Functor::rule.op, out, operands[1]);
    if (out.tensor.numel() >= Offer::min_elements) Offer::take(out, operands);
    map(row_loop<Functor>(out.promoted), out, operands, Functor::rule.has(traits::exact_scalars));
  }
};

}  // namespace cpu

using OnCpu = Elementwise<cpu::Loops>;

}  // namespace opyard::kernels
