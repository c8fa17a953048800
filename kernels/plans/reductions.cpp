#include "kernels/plans/reductions.h"

#include <limits>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/dims.h>
#include <opyard/kernel/element.h>
#include <opyard/tensor/memory.h>

#include "kernels/plans/shapes.h"

namespace opyard::kernels {
namespace {

DimSet reduced_dims(const Tensor& self, std::optional<IntList> dim) {
  return !dim || dim->empty() ? ~DimSet() : checked_dims("dim", *dim, self.dim());
}

Tensor make_result(const Tensor& self, const DimSet& dims, bool keepdim, ScalarType dtype) {
  Dims sizes;
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (keepdim || !dims[i]) sizes.push_back(dims[i] ? 1 : self.sizes()[i]);
  }
  return make_tensor(sizes, dtype, self.device());
}

}  // namespace

LoopPlan plan_over(bool reducing, const Tensor& self, const DimSet& reduced, bool counts_terms) {
  const std::size_t ndim = self.sizes().size();
  Dims sizes(self.sizes());
  Dims strides[] = {broadcast_strides(self, ndim), Dims(ndim, 0)};
  std::int64_t stride = 1;
  for (std::size_t i = ndim; i-- > 0;) {
    if (reduced[i] != reducing) {
      sizes[i] = 1;
    } else if (!reducing || counts_terms) {
      strides[1][i] = stride;
      stride *= sizes[i];
    }
  }
  return LoopPlan(sizes, strides);
}

bool has_closer_results(const LoopPlan& kept, const LoopPlan& reduced) {
  const std::int64_t result_step = kept.columns().strides[0];
  const std::int64_t term_step = reduced.columns().strides[0];
  return result_step != 0 && (term_step == 0 || result_step < term_step);
}

ScalarType term_dtype(const Reduction& reduction, const Tensor& self) {
  switch (reduction.statistic) {
    case Statistic::Sum:
    case Statistic::Product: return reduction.values.dtype();
    case Statistic::Mean: return computed_dtype(reduction.values.dtype());
    case Statistic::Any:
    case Statistic::All: return ScalarType::Bool;
    default: return self.dtype();
  }
}

double of_no_terms(Statistic statistic) {
  if (statistic == Statistic::Sum || statistic == Statistic::Any) return 0;
  if (statistic == Statistic::Product || statistic == Statistic::All) return 1;
  return std::numeric_limits<double>::quiet_NaN();
}

void check_has_elements(const Tensor& self) {
  OPYARD_CHECK(self.numel() != 0, "'self' has shape {}, so there is no element to choose", self.sizes());
}

Reduction total_rule(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim,
                     std::optional<ScalarType> dtype) {
  if (statistic == Statistic::Mean && !is_floating_point(dtype.value_or(self.dtype()))) {
    OPYARD_FAIL("'{}' is {}, but a mean is floating point. Give a 'dtype' such as float32.",
                dtype ? "dtype" : "self", dtype.value_or(self.dtype()));
  }
  const DimSet dims = reduced_dims(self, dim);
  return {statistic, dims, make_result(self, dims, keepdim, dtype.value_or(summed_dtype(self.dtype())))};
}

Reduction variance_rule(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                        bool keepdim) {
  OPYARD_CHECK(is_floating_point(self.dtype()), "'self' must be floating point, but is {}", self.dtype());
  const DimSet dims = reduced_dims(self, dim);
  return {.statistic = Statistic::Variance,
          .dims = dims,
          .values = make_result(self, dims, keepdim, self.dtype()),
          .correction = correction ? correction->to_double() : 1};
}

Reduction truth_rule(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim) {
  const DimSet dims = dim && dim->empty() ? DimSet() : reduced_dims(self, dim);
  const ScalarType dtype = self.dtype() == ScalarType::UInt8 ? ScalarType::UInt8 : ScalarType::Bool;
  return {statistic, dims, make_result(self, dims, keepdim, dtype)};
}

Reduction extreme_rule(Statistic statistic, Wanted wanted, const Tensor& self, IntList dim, bool keepdim) {
  if (wanted == Wanted::Indices && self.dtype() == ScalarType::Bool) {
    OPYARD_FAIL("'self' cannot be bool. Convert it to uint8.");
  }
  Reduction reduction{statistic, reduced_dims(self, dim)};
  if (dim.empty()) check_has_elements(self);
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (reduction.dims[i] && self.sizes()[i] == 0) {
      OPYARD_FAIL("'self' has shape {}, so there is no element to choose along dimension {}", self.sizes(),
                  i);
    }
  }
  if (wanted != Wanted::Indices) reduction.values = make_result(self, reduction.dims, keepdim, self.dtype());
  if (wanted != Wanted::Values) {
    reduction.indices = make_result(self, reduction.dims, keepdim, ScalarType::Int64);
  }
  return reduction;
}

}  // namespace opyard::kernels
