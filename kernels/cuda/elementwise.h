#pragma once

// The element-wise kernels of CUDA. A functor has one kernel for each dtype, and an operand of another dtype
// is converted beforehand.

#include <concepts>
#include <cstddef>
#include <span>

#include "kernels/cuda/faults.h"
#include "kernels/cuda/plans/walk.h"
#include "kernels/plans/elementwise_kernels.h"

namespace opyard::kernels {
namespace cuda {

struct MapInput {
  enum class Kind : std::uint8_t {
    Constant,  ///< `constant` holds it, in the computed dtype.
    Single,    ///< One element on the device, in the computed dtype.
    Elements,  ///< An operand of the walk, in the promoted dtype. A condition is in bytes.
  };

  Kind kind;
  const void* data;
  alignas(8) std::byte constant[8];
};

struct MapArguments {
  void* out;
  MapInput inputs[max_arity];
  FaultReport zero_divisor;
  Walk walk;  ///< Operand 0 is the result, and the inputs follow. A fourth is never Elements.
};

using MapLauncher = void (*)(const MapArguments& arguments);

/// That of a functor for a dtype that it takes.
template <class Functor>
MapLauncher map_launcher(ScalarType dtype);

/// Whether the first operand only chooses among the others, and so keeps its dtype.
template <class Functor>
inline constexpr bool has_condition = std::same_as<Functor, functors::Where>;

/// Fills `out`, which may be an operand too, from operands that broadcast to it.
void map(MapLauncher launcher, const Rule& rule, bool first_is_condition, const Result& out,
         std::span<const Operand> operands);

struct Maps {
  template <class Functor>
  static void fill(const Result& out, const Operand (&operands)[Functor::arity]) {
    map(map_launcher<Functor>(out.promoted), Functor::rule, has_condition<Functor>, out, operands);
  }
};

}  // namespace cuda

using OnCuda = Elementwise<cuda::Maps>;

}  // namespace opyard::kernels
