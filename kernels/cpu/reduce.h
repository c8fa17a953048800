#pragma once

#include "kernels/plans/reductions.h"

namespace opyard::kernels {
namespace cpu {

/// Sets the results of any reduction of `self`.
void reduce(const Reduction& reduction, const Tensor& self);

Tensor deviation(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                 bool keepdim);

}  // namespace cpu

using CpuReductions = Reductions<cpu::reduce>;

}  // namespace opyard::kernels
