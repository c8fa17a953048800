#pragma once

#include "kernels/plans/image_maps.h"

namespace opyard::kernels::composite {

/// The gradient that `map` describes, from operators that have derivatives, so that it has one too.
Tensor image_adjoint(const ImageMap& map, const Tensor& grad_output);

/// The kernel of the backward operator with this plan.
template <auto Plan>
struct Adjoint;

template <class Map, class... Arguments, Map (*Plan)(const Tensor&, Arguments...)>
struct Adjoint<Plan> {
  static Tensor kernel(const Tensor& grad_output, Arguments... arguments) {
    return image_adjoint(Plan(grad_output, arguments...), grad_output);
  }
};

}  // namespace opyard::kernels::composite
