#include "kernels/plans/fft.h"

#include <cmath>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

/// With a contiguous result of the shape of `self`, and no scale yet.
FftPlan start_fft_plan(FftKind kind, bool is_inverse, const Tensor& self, IntList dim, ScalarType dtype) {
  OPYARD_CHECK(kind == FftKind::ComplexToComplex || !dim.empty(), "'dim' must name a dimension at least");
  FftPlan plan{kind, is_inverse, checked_fft_dims(self, dim), 1, {self.sizes(), dtype, self.device()}};
  for (const std::int64_t each : plan.dims) {
    OPYARD_CHECK(self.size(each) > 0, "'self' has shape {}, and so no points along dimension {}",
                 self.sizes(), each);
  }
  return plan;
}

double fft_scale(IntList signal, IntList dims, std::int64_t normalization) {
  OPYARD_CHECK(normalization >= 0 && normalization <= 2,
               "'normalization' must be 0 (none), 1 (by the root of the size) or 2 (by the size), not {}",
               normalization);
  double points = 1;
  for (const std::int64_t dim : dims) points *= static_cast<double>(signal[dim]);
  const auto wanted = static_cast<FftNormalization>(normalization);
  return wanted == FftNormalization::None
             ? 1
             : 1 / (wanted == FftNormalization::ByN ? points : std::sqrt(points));
}

}  // namespace

Dims checked_fft_dims(const Tensor& self, IntList dim) {
  OPYARD_CHECK(self.dim() > 0 || dim.empty(), "'self' must have a dimension at least");
  checked_dims("dim", dim, self.dim());
  Dims dims;
  for (const std::int64_t each : dim) dims.push_back(each < 0 ? each + self.dim() : each);
  return dims;
}

FftPlan plan_fft_c2c(const Tensor& self, IntList dim, std::int64_t normalization, bool forward) {
  FftPlan plan = start_fft_plan(FftKind::ComplexToComplex, !forward, self, dim, self.dtype());
  plan.scale = fft_scale(self.sizes(), plan.dims, normalization);
  plan.result.overwrites = Overwrites::FirstInput;
  return plan;
}

FftPlan plan_fft_r2c(const Tensor& self, IntList dim, std::int64_t normalization, bool onesided) {
  const ScalarType dtype =
      self.dtype() == ScalarType::Float64 ? ScalarType::Complex128 : ScalarType::Complex64;
  FftPlan plan = start_fft_plan(FftKind::RealToComplex, false, self, dim, dtype);
  plan.scale = fft_scale(self.sizes(), plan.dims, normalization);
  std::int64_t& bins = plan.result.sizes[plan.dims[dim.size() - 1]];
  if (onesided) bins = bins / 2 + 1;
  check_size(plan.result.sizes, dtype);
  return plan;
}

FftPlan plan_fft_c2r(const Tensor& self, IntList dim, std::int64_t normalization,
                     std::int64_t last_dim_size) {
  const ScalarType dtype = self.dtype() == ScalarType::Complex128 ? ScalarType::Float64 : ScalarType::Float32;
  FftPlan plan = start_fft_plan(FftKind::ComplexToReal, true, self, dim, dtype);
  std::int64_t& size = plan.result.sizes[plan.dims[dim.size() - 1]];
  OPYARD_CHECK(last_dim_size > 0 && last_dim_size / 2 < size,
               "'last_dim_size' must be from 1 to {}, for the {} frequencies of 'self', not {}", 2 * size - 1,
               size, last_dim_size);
  size = last_dim_size;
  plan.scale = fft_scale(plan.result.sizes, plan.dims, normalization);
  return plan;
}

}  // namespace opyard::kernels
