#include "kernels/derivatives/statistics.h"

#include <cmath>

#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/sign.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/derivatives/logic.h"
#include "kernels/derivatives/reductions.h"

namespace opyard::autograd {

Tensor logsumexp_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dims,
                          bool keepdim) {
  const Tensor shares = exp(kernels::composite::widened(self) - kept(result, self, dims, keepdim));
  return kept(grad, self, dims, keepdim) * shares;
}

Tensor nansum_gradient(const Tensor& grad, const Tensor& self, OptionalIntList dims, bool keepdim) {
  return except_where(isnan(self), spread(grad, self, dims, keepdim));
}

Tensor vector_norm_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, double ord,
                            OptionalIntList dims, bool keepdim) {
  if (ord == 0) return {};
  const Tensor x = kernels::composite::widened(self);
  const Tensor weight = kept(grad, self, dims, keepdim);
  if (ord == 1) return weight * sign(x);
  const Tensor norms = kept(result, self, dims, keepdim);
  if (std::isinf(ord)) {
    const Tensor wins = logical_or(abs(x) == norms, isnan(x));
    return only_where(wins, sign(x) * (weight / sum(wins, dims, /*keepdim=*/true)));
  }
  const Tensor vanishes = norms == 0;
  const Tensor ratios = x / masked_fill(norms, vanishes, 1);
  if (ord == 2) return ratios * except_where(vanishes, weight);
  const Tensor is_flat = logical_or(x == 0, vanishes);
  return except_where(is_flat, sign(x) * pow(masked_fill(abs(ratios), is_flat, 1), ord - 1) * weight);
}

}  // namespace opyard::autograd
