#include "kernels/derivatives/statistics.h"

#include <cmath>

#include <opyard/aten/ops/abs.h>
#include <opyard/aten/ops/conj.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/linalg_vector_norm.h>
#include <opyard/aten/ops/logical_or.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/sgn.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/where.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/promotion.h>
#include <opyard/ops/arithmetic.h>

#include "kernels/composite/precision.h"
#include "kernels/derivatives/logic.h"
#include "kernels/derivatives/reductions.h"
#include "kernels/plans/vector_norms.h"

namespace opyard::autograd {

Tensor logsumexp_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, IntList dims,
                          bool keepdim) {
  const Tensor shares = exp(kernels::composite::widened(self) - kept(result, self, dims, keepdim));
  return kept(grad, self, dims, keepdim) * shares;
}

Tensor nansum_gradient(const Tensor& grad, const Tensor& self, OptionalIntList dims, bool keepdim) {
  return except_where(isnan(self), spread(grad, self, dims, keepdim));
}

Tensor nanmedian_gradient(const Tensor& grad, const Tensor& self, const Tensor& result) {
  const Tensor wins = logical_or(self == result, isnan(result));
  return only_where(wins, grad / sum(wins));
}

Tensor vector_norm_gradient(const Tensor& grad, const Tensor& self, const Tensor& result, double ord,
                            OptionalIntList dims, bool keepdim) {
  if (ord == 0) return {};
  const Tensor x = kernels::composite::widened(self);
  const Tensor weight = kept(grad, self, dims, keepdim);
  if (ord == 1) return weight * sgn(x);
  const Tensor norms = kept(result, self, dims, keepdim);
  if (std::isinf(ord)) {
    const Tensor sizes = abs(to(x, promote(x.dtype(), norms.dtype())));
    const Tensor wins = logical_or(sizes == norms, isnan(x));
    return only_where(wins, sgn(x) * (weight / sum(wins, dims, /*keepdim=*/true)));
  }
  const Tensor vanishes = norms == 0;
  const Tensor ratios = x / masked_fill(norms, vanishes, 1);
  if (ord == 2) return ratios * except_where(vanishes, weight);
  const Tensor is_flat = logical_or(x == 0, vanishes);
  return except_where(is_flat, sgn(x) * pow(masked_fill(abs(ratios), is_flat, 1), ord - 1) * weight);
}

Tensor renorm_gradient(const Tensor& grad, const Tensor& self, Scalar p, std::int64_t dim, Scalar maxnorm) {
  const Tensor x = kernels::composite::widened(self);
  const std::size_t along = checked_dim("dim", dim, self.dim());
  Dims others;
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (i != along) others.push_back(static_cast<std::int64_t>(i));
  }
  const IntList dims(others);
  const Tensor norms = linalg_vector_norm(x, p, dims, /*keepdim=*/true);
  const Tensor shrinks = norms > maxnorm;
  const Tensor divisors = norms + kernels::renorm_margin;
  const Tensor factors = where(shrinks, maxnorm / divisors, 1);
  const Tensor products = sum(grad * conj(x), dims, /*keepdim=*/true);
  const Tensor of_norms =
      only_where(shrinks, (is_complex(x.dtype()) ? real(products) : products) * factors / divisors);
  return grad * factors - vector_norm_gradient(of_norms, x, norms, p.to_double(), dims, true);
}

}  // namespace opyard::autograd
