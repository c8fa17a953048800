#pragma once

#include <opyard/kernel.h>

namespace signal_ops::kernels {

using namespace opyard;  // NOLINT(google-build-using-namespace)

struct SmoothPlan {
  TensorSpec result;
  double decay;
};

inline SmoothPlan plan_smooth(const Tensor& self, double decay) {
  OPYARD_CHECK(self.dim() == 2, "'self' must be a matrix, but has shape {}", self.sizes());
  OPYARD_CHECK(decay >= 0 && decay < 1, "'decay' must be from 0 to below 1, but it is {}", decay);
  SmoothPlan plan{TensorSpec(self), decay};
  plan.result.overwrites = Overwrites::FirstInput;  // The fill reads each element before it writes it.
  return plan;
}

}  // namespace signal_ops::kernels
