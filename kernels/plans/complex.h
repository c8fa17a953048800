#pragma once

// The plans of the element-wise operators that are for complex numbers alone.

#include "kernels/plans/unary.h"

namespace opyard::kernels {

namespace functors {

/// It has no body for real numbers.
template <std::size_t Arity>
struct OnlyComplex {
  static constexpr std::size_t arity = Arity;
  static constexpr Traits traits = kernels::traits::complexes;
};

struct Conj : OnlyComplex<1> {};
struct Compose : OnlyComplex<2> {};
struct Polar : OnlyComplex<2> {};

}  // namespace functors

PointwisePlan<functors::Conj> plan_conjugate(const Tensor& self);

/// The complex dtype that is made of two tensors, which must both be float32 or both float64.
ScalarType paired_dtype(const Operand (&parts)[2]);

/// The functor is given both as complex numbers.
template <class Functor>
PointwisePlan<Functor> plan_pairs(const Operand (&parts)[2]) {
  PointwisePlan<Functor> plan;
  plan.broadcast(Functor::traits, parts, paired_dtype(parts));
  plan.template use<Functor>(parts);
  return plan;
}

}  // namespace opyard::kernels
