#pragma once

#include "kernels/plans/reductions.h"

namespace opyard::kernels {
namespace cuda {

/// Sets the results of any reduction of `self`.
void reduce(const Reduction& reduction, const Tensor& self);

struct Moments {
  Tensor means;
  Tensor variances;  ///< The biased ones.
};

/// Those over `dims` of `self`, which has floating-point elements, as float64 vectors in row-major order.
Moments moments_of(const Tensor& self, const DimSet& dims);

}  // namespace cuda

using CudaReductions = Reductions<cuda::reduce>;

}  // namespace opyard::kernels
