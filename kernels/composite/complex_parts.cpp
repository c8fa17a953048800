// The operators that work on the real and the imaginary parts of complex tensors apart, on every backend.

#include <numbers>

#include <aten/kernels/random.h>
#include <aten/kernels/reductions.h>
#include <aten/kernels/scans_and_sorts.h>
#include <aten/kernels/sequences.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/all.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/complex.h>
#include <opyard/aten/ops/cumsum.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/imag.h>
#include <opyard/aten/ops/linspace.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/mul.h>
#include <opyard/aten/ops/normal.h>
#include <opyard/aten/ops/ones.h>
#include <opyard/aten/ops/pow.h>
#include <opyard/aten/ops/prod.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/reshape.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/sqrt.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/uniform.h>
#include <opyard/aten/ops/var.h>
#include <opyard/aten/ops/view_as_complex.h>
#include <opyard/aten/ops/view_as_real.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/overlap.h>

#include "kernels/composite/precision.h"
#include "kernels/cpu/reductions.h"
#include "kernels/plans/functors.h"
#include "kernels/plans/reductions.h"

namespace opyard::kernels::composite {
namespace {

/// Applies a linear function of real tensors to `self` in `dtype`, which may be real.
template <class Function>
Tensor by_parts(const Tensor& self, std::optional<ScalarType> dtype, const Function& function) {
  const Tensor z = as(self, dtype.value_or(self.dtype()));
  if (!is_complex(z.dtype())) return function(z, dtype);
  return opyard::complex(function(opyard::real(z), std::nullopt), function(opyard::imag(z), std::nullopt));
}

/// Whether a sum can read both parts in one pass, as one more dimension that it keeps.
bool sums_pairs(const Tensor& self, std::optional<ScalarType> dtype) {
  return dtype.value_or(self.dtype()) == self.dtype() && self.dim() > 0 &&
         self.dim() < std::int64_t{max_dims};
}

/// The dimensions that `dim` names, counted from the first.
Dims from_first(std::optional<IntList> dim, const Tensor& self) {
  const DimSet named = dim && !dim->empty() ? checked_dims("dim", *dim, self.dim()) : ~DimSet();
  Dims dims;
  for (std::int64_t i = 0; i < self.dim(); ++i) {
    if (named[i]) dims.push_back(i);
  }
  return dims;
}

/// The products along `dim`, which is kept. It multiplies one half by the other until one element is left.
Tensor products_by_halves(Tensor factors, std::int64_t dim) {
  for (std::int64_t length = factors.size(dim); length > 1; length /= 2) {
    const std::int64_t half = length / 2;
    Tensor next =
        opyard::mul(opyard::slice(factors, dim, 0, half), opyard::slice(factors, dim, half, 2 * half));
    if (length % 2 != 0) opyard::mul_(opyard::slice(next, dim, 0, 1), opyard::slice(factors, dim, 2 * half));
    factors = std::move(next);
  }
  return factors;
}

}  // namespace

Tensor complex_sum(const Tensor& self, std::optional<IntList> dim, bool keepdim,
                   std::optional<ScalarType> dtype) {
  if (sums_pairs(self, dtype))
    return make_alias(opyard::view_as_complex(
        opyard::sum(opyard::view_as_real(self), IntList(from_first(dim, self)), keepdim)));
  return by_parts(self, dtype, [&](const Tensor& x, std::optional<ScalarType> in) {
    return opyard::sum(x, dim, keepdim, in);
  });
}

Tensor complex_mean(const Tensor& self, std::optional<IntList> dim, bool keepdim,
                    std::optional<ScalarType> dtype) {
  if (sums_pairs(self, dtype))
    return make_alias(opyard::view_as_complex(
        opyard::mean(opyard::view_as_real(self), IntList(from_first(dim, self)), keepdim)));
  return by_parts(self, dtype, [&](const Tensor& x, std::optional<ScalarType> in) {
    return opyard::mean(x, dim, keepdim, in);
  });
}

Tensor complex_cumsum(const Tensor& self, std::int64_t dim, std::optional<ScalarType> dtype) {
  if (sums_pairs(self, dtype)) {
    const auto along = static_cast<std::int64_t>(checked_dim("dim", dim, self.dim()));
    return make_alias(opyard::view_as_complex(opyard::cumsum(opyard::view_as_real(self), along)));
  }
  return by_parts(self, dtype,
                  [&](const Tensor& x, std::optional<ScalarType> in) { return opyard::cumsum(x, dim, in); });
}

Tensor complex_prod(const Tensor& self, std::int64_t dim, bool keepdim, std::optional<ScalarType> dtype) {
  const ReducePlan plan = plan_total(Statistic::Product, self, IntList{dim}, keepdim, dtype);
  const TensorSpec& result = plan.result;
  const Tensor z = as(self, result.dtype);
  if (!is_complex(z.dtype())) return opyard::prod(z, dim, keepdim, dtype);
  if (z.numel() == 0) return opyard::ones(result.sizes, {.dtype = result.dtype, .device = result.device});
  if (z.dtype() == ScalarType::Complex64 && z.device().type() == DeviceType::CPU && z.is_strided())
    return cpu::reduced_terms(plan, cpu::Term::Element, z);
  const Tensor products = z.dim() == 0 ? z : products_by_halves(z, dim);
  return opyard::clone(opyard::reshape(products, result.sizes), MemoryFormat::Contiguous);
}

Tensor complex_prod(const Tensor& self, std::optional<ScalarType> dtype) {
  return complex_prod(opyard::reshape(self, {-1}), 0, false, dtype);
}

Tensor complex_var(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                   bool keepdim) {
  OPYARD_CHECK(!correction || !correction->is_complex(), "'correction' must be real, not complex");
  return opyard::add(opyard::var(opyard::real(self), dim, correction, keepdim),
                     opyard::var(opyard::imag(self), dim, correction, keepdim));
}

Tensor complex_std(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                   bool keepdim) {
  const Tensor variance = complex_var(self, dim, correction, keepdim);
  // The root has no slope at 0, where the gradient is taken as 0.
  const Tensor is_zero = opyard::eq(variance, 0);
  return opyard::masked_fill(opyard::sqrt(opyard::masked_fill(variance, is_zero, 1)), is_zero, 0);
}

Tensor complex_any(const Tensor& self, std::optional<IntList> dim, bool keepdim) {
  return opyard::any(as(self, ScalarType::Bool), dim, keepdim);
}

Tensor complex_all(const Tensor& self, std::optional<IntList> dim, bool keepdim) {
  return opyard::all(as(self, ScalarType::Bool), dim, keepdim);
}

const Tensor& complex_uniform(const Tensor& self, double from, double to,
                              const std::optional<Generator>& generator) {
  check_writable("self", self);
  opyard::uniform_(opyard::view_as_real(self), from, to, generator);
  return self;
}

// Each part has half of the variance.
const Tensor& complex_normal(const Tensor& self, double mean, double deviation,
                             const std::optional<Generator>& generator) {
  check_writable("self", self);
  OPYARD_CHECK(deviation >= 0, "'std' must be 0 or more, not {}", deviation);
  opyard::normal_(opyard::view_as_real(self), mean, deviation / std::numbers::sqrt2, generator);
  return self;
}

Tensor complex_linspace(Scalar start, Scalar end, std::int64_t steps, std::optional<ScalarType> dtype,
                        std::optional<Layout> layout, std::optional<Device> device,
                        std::optional<bool> pin_memory) {
  const ScalarType wanted = dtype.value_or(ScalarType::Complex64);
  OPYARD_CHECK(is_complex(wanted), "'start' or 'end' is complex, but 'dtype' is {}", wanted);
  const TensorOptions options{real_dtype(wanted), device, layout, pin_memory};
  const Complex<double> first = start.to_complex();
  const Complex<double> last = end.to_complex();
  return opyard::complex(opyard::linspace(first.real(), last.real(), steps, options),
                         opyard::linspace(first.imag(), last.imag(), steps, options));
}

Tensor complex_logspace(Scalar start, Scalar end, std::int64_t steps, double base,
                        std::optional<ScalarType> dtype, std::optional<Layout> layout,
                        std::optional<Device> device, std::optional<bool> pin_memory) {
  const ScalarType wanted = dtype.value_or(ScalarType::Complex64);
  OPYARD_CHECK(is_complex(wanted), "'start' or 'end' is complex, but 'dtype' is {}", wanted);
  const Tensor exponents =
      complex_linspace(start, end, steps, ScalarType::Complex128, layout, device, pin_memory);
  return as(opyard::pow(base, exponents), wanted);
}

}  // namespace opyard::kernels::composite
