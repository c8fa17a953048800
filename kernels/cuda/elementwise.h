#pragma once

// CUDA's fill for every element-wise plan. A functor has one kernel for each dtype, and an operand of another
// dtype is converted beforehand.

#include <cstddef>

#include "kernels/cuda/faults.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/elementwise.h"

namespace opyard::kernels::cuda {

struct MapInput {
  enum class Kind : std::uint8_t {
    Constant,  ///< `constant` holds it, in the computed dtype.
    Single,    ///< One element on the device, in the computed dtype.
    Elements,  ///< An operand of the walk, in the promoted dtype. A real one's condition is in bytes.
  };

  Kind kind;
  const void* data;
  alignas(8) std::byte constant[16];
};

struct MapArguments {
  void* out;
  MapInput inputs[max_arity];
  FaultReport zero_divisor;
  Walk walk;  ///< Operand 0 is the result, and the inputs follow. Only three can be Elements.
};

using MapLauncher = void (*)(const MapArguments& arguments);

/// That of a functor for a dtype that it takes.
template <class Functor>
MapLauncher map_launcher(ScalarType dtype);

template <class Functor>
MapLauncher complex_map_launcher(ScalarType dtype);

template <class Functor>
MapLauncher launcher_of(ScalarType dtype) {
  if constexpr (!Functor::traits.has(traits::complexes)) {
    return map_launcher<Functor>(dtype);
  } else if constexpr (!Functor::traits.has(traits::any_dtype)) {
    return complex_map_launcher<Functor>(dtype);
  } else {
    return is_complex(dtype) ? complex_map_launcher<Functor>(dtype) : map_launcher<Functor>(dtype);
  }
}

void map(MapLauncher launcher, const ElementwisePlan& plan, const Tensor& out);

template <class... Functors>
void run(const PointwisePlan<Functors...>& plan, const Tensor& out) {
  static constexpr MapLauncher (*launchers[])(ScalarType) = {launcher_of<Functors>...};
  map(launchers[plan.functor](plan.promoted), plan, out);
  if (plan.has_second_pass)
    map(launchers[sizeof...(Functors) - 1](plan.promoted), plan_second_pass(out), out);
}

template <class First, class Second>
void run(const PointwisePair<First, Second>& plan, const Tensor& first, const Tensor& second) {
  run(plan.first, first);
  run(plan.second, second);
}

}  // namespace opyard::kernels::cuda
