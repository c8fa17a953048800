#pragma once

// What other families ask of the reductions.

#include "kernels/plans/reductions.h"

namespace opyard::kernels::cuda {

/// Either result may be undefined.
void reduce(const Reduction& reduction, const Tensor& self, const Tensor& values, const Tensor& indices = {});

struct Moments {
  Tensor means;
  Tensor variances;  ///< The biased ones.
};

/// Those over `dims` of `self`, which has floating-point elements, as float64 vectors in row-major order.
Moments moments_of(const Tensor& self, const DimSet& dims);

}  // namespace opyard::kernels::cuda
