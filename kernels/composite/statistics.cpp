// The statistics that a few plain reductions give.

#include <aten/kernels/statistics.h>
#include <opyard/aten/ops/add.h>
#include <opyard/aten/ops/all.h>
#include <opyard/aten/ops/amax.h>
#include <opyard/aten/ops/amin.h>
#include <opyard/aten/ops/any.h>
#include <opyard/aten/ops/bitwise_xor.h>
#include <opyard/aten/ops/clone.h>
#include <opyard/aten/ops/count_nonzero.h>
#include <opyard/aten/ops/div.h>
#include <opyard/aten/ops/eq.h>
#include <opyard/aten/ops/exp.h>
#include <opyard/aten/ops/isinf.h>
#include <opyard/aten/ops/isnan.h>
#include <opyard/aten/ops/log.h>
#include <opyard/aten/ops/masked_fill.h>
#include <opyard/aten/ops/mean.h>
#include <opyard/aten/ops/nansum.h>
#include <opyard/aten/ops/real.h>
#include <opyard/aten/ops/slice.h>
#include <opyard/aten/ops/std.h>
#include <opyard/aten/ops/std_mean.h>
#include <opyard/aten/ops/sub.h>
#include <opyard/aten/ops/sum.h>
#include <opyard/aten/ops/to.h>
#include <opyard/aten/ops/var.h>
#include <opyard/aten/ops/var_mean.h>
#include <opyard/aten/ops/view.h>
#include <opyard/kernel/check.h>

#include "kernels/composite/precision.h"
#include "kernels/plans/reductions.h"

namespace opyard::kernels::composite {
namespace {

Scalar correction_for(bool unbiased) { return unbiased ? 1 : 0; }

IntList dim_as_list(const std::optional<std::int64_t>& dim) { return dim ? IntList(&*dim, 1) : IntList(); }

}  // namespace

Tensor whole_var(const Tensor& self, bool unbiased) {
  return opyard::var(self, OptionalIntList(), correction_for(unbiased));
}

Tensor deviation(const Tensor& self, bool unbiased) { return deviation(self, std::nullopt, unbiased, false); }

Tensor deviation(const Tensor& self, std::optional<IntList> dim, bool unbiased, bool keepdim) {
  return opyard::std(self, dim, correction_for(unbiased), keepdim);
}

std::tuple<Tensor, Tensor> var_mean(const Tensor& self, bool unbiased) {
  return opyard::var_mean(self, OptionalIntList(), correction_for(unbiased));
}

std::tuple<Tensor, Tensor> var_mean(const Tensor& self, std::optional<IntList> dim, bool unbiased,
                                    bool keepdim) {
  return opyard::var_mean(self, dim, correction_for(unbiased), keepdim);
}

std::tuple<Tensor, Tensor> var_mean(const Tensor& self, std::optional<IntList> dim,
                                    std::optional<Scalar> correction, bool keepdim) {
  return {opyard::var(self, dim, correction, keepdim), opyard::mean(self, dim, keepdim)};
}

std::tuple<Tensor, Tensor> std_mean(const Tensor& self, bool unbiased) {
  return opyard::std_mean(self, OptionalIntList(), correction_for(unbiased));
}

std::tuple<Tensor, Tensor> std_mean(const Tensor& self, std::optional<IntList> dim, bool unbiased,
                                    bool keepdim) {
  return opyard::std_mean(self, dim, correction_for(unbiased), keepdim);
}

std::tuple<Tensor, Tensor> std_mean(const Tensor& self, std::optional<IntList> dim,
                                    std::optional<Scalar> correction, bool keepdim) {
  return {opyard::std(self, dim, correction, keepdim), opyard::mean(self, dim, keepdim)};
}

std::tuple<Tensor, Tensor> aminmax(const Tensor& self, std::optional<std::int64_t> dim, bool keepdim) {
  return {opyard::amin(self, dim_as_list(dim), keepdim), opyard::amax(self, dim_as_list(dim), keepdim)};
}

Tensor count_nonzero(const Tensor& self, std::optional<std::int64_t> dim) {
  return opyard::count_nonzero(self, dim_as_list(dim));
}

Tensor count_nonzero(const Tensor& self, IntList dim) {
  return opyard::sum(as(self, ScalarType::Bool), OptionalIntList(dim));
}

Tensor logsumexp(const Tensor& self, IntList dim, bool keepdim) {
  check_dtype("self", self.dtype(), dtypes::standard | dtypes::complex);
  const bool is_real = !is_complex(self.dtype());
  const ScalarType dtype = is_floating_point(self.dtype()) || !is_real ? self.dtype() : ScalarType::Float32;
  const Tensor x = as(self, computed_dtype(dtype));
  const OptionalIntList dims(dim);
  if (x.numel() == 0) return as(opyard::log(opyard::sum(x, dims, keepdim)), dtype);
  const Tensor peak = opyard::amax(is_real ? x : opyard::real(x), dim, /*keepdim=*/true);
  const Tensor shift = opyard::masked_fill(peak, opyard::isinf(peak), 0);
  const Tensor total = opyard::sum(opyard::exp_(opyard::sub(x, shift)), dims, keepdim);
  return as(opyard::add(opyard::log(total), opyard::view(shift, total.sizes())), dtype);
}

Tensor nansum(const Tensor& self, std::optional<IntList> dim, bool keepdim, std::optional<ScalarType> dtype) {
  check_dtype("self", self.dtype(), dtypes::standard);
  if (dtype) check_dtype("dtype", *dtype, dtypes::standard);
  const bool is_whole = (dtypes::integral | ScalarType::Bool).contains(self.dtype());
  return opyard::sum(is_whole ? self : opyard::masked_fill(self, opyard::isnan(self), 0), dim, keepdim,
                     dtype);
}

Tensor nanmean(const Tensor& self, std::optional<IntList> dim, bool keepdim,
               std::optional<ScalarType> dtype) {
  check_dtype("self", self.dtype(), dtypes::floating);
  const ScalarType of_result = plan_total(Statistic::Mean, self, dim, keepdim, dtype).result.dtype;
  const Tensor total = opyard::nansum(self, dim, keepdim, computed_dtype(of_result));
  return as(opyard::div(total, opyard::sum(opyard::eq(self, self), dim, keepdim)), of_result);
}

Tensor hash_tensor(const Tensor& self, IntList dim, bool keepdim, std::int64_t mode) {
  check_dtype("self", self.dtype(), dtypes::standard);
  OPYARD_CHECK(mode == 0, "'mode' must be 0 (exclusive or), but it is {}", mode);
  const ReducePlan plan = plan_extreme(Statistic::Max, self, dim, keepdim);
  const ScalarType wide = is_floating_point(self.dtype()) ? ScalarType::Float64 : ScalarType::Int64;
  Tensor bits =
      opyard::view(opyard::to(self, wide, false, /*copy=*/true, MemoryFormat::Contiguous), ScalarType::Int64);
  // Each step folds the end of a dimension onto its start.
  for (std::int64_t along = 0; along < self.dim(); ++along) {
    for (std::int64_t length = bits.size(along); plan.reduction.dims[along] && length > 1;
         length -= length / 2) {
      opyard::bitwise_xor_(opyard::slice(bits, along, 0, length / 2),
                           opyard::slice(bits, along, length - length / 2));
      bits = opyard::slice(bits, along, 0, length - length / 2);
    }
  }
  return opyard::view(opyard::view(opyard::clone(bits, MemoryFormat::Contiguous), plan.result.sizes),
                      ScalarType::UInt64);
}

Tensor is_all_true(const Tensor& self) {
  check_dtype("self", self.dtype(), ScalarType::Bool);
  return opyard::all(self);
}

Tensor is_any_true(const Tensor& self) {
  check_dtype("self", self.dtype(), ScalarType::Bool);
  return opyard::any(self);
}

}  // namespace opyard::kernels::composite
