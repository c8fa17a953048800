#include "kernels/plans/reductions.h"

#include <limits>

#include <opyard/kernel/broadcast.h>
#include <opyard/kernel/check.h>
#include <opyard/kernel/element.h>

namespace opyard::kernels {
namespace {

DimSet reduced_dims(const Tensor& self, std::optional<IntList> dim) {
  return !dim || dim->empty() ? ~DimSet() : checked_dims("dim", *dim, self.dim());
}

/// Likewise, where each must have an element to choose.
DimSet searched_dims(const Tensor& self, IntList dim) {
  const DimSet dims = reduced_dims(self, dim);
  if (dim.empty()) check_has_elements(self);
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    OPYARD_CHECK(!dims[i] || self.sizes()[i] != 0,
                 "'self' has shape {}, so there is no element to choose along dimension {}", self.sizes(), i);
  }
  return dims;
}

TensorSpec result_of(const Tensor& self, const DimSet& dims, bool keepdim, ScalarType dtype) {
  TensorSpec result({}, dtype, self.device());
  for (std::size_t i = 0; i < self.sizes().size(); ++i) {
    if (keepdim || !dims[i]) result.sizes.push_back(dims[i] ? 1 : self.sizes()[i]);
  }
  return result;
}

/// The row-major strides of the dimensions `dims` of `self`, and 0 for the others.
Dims counting_strides(const Tensor& self, const DimSet& dims) {
  Dims strides(self.sizes().size(), 0);
  std::int64_t stride = 1;
  for (std::size_t i = strides.size(); i-- > 0;) {
    if (!dims[i]) continue;
    strides[i] = stride;
    stride *= self.sizes()[i];
  }
  return strides;
}

/// The strides of a result, for each dimension of `self`.
Dims result_strides(const Tensor& self, const DimSet& reduced, const Tensor& result) {
  if (!result.defined()) return counting_strides(self, ~reduced);
  const bool keepdim = result.dim() == self.dim();
  Dims strides(self.sizes().size(), 0);
  for (std::size_t i = 0, kept = 0; i < strides.size(); ++i) {
    if (!reduced[i]) strides[i] = result.strides()[keepdim ? i : kept++];
  }
  return strides;
}

/// The shape of `self`, with 1 for each of `dims`.
Dims sizes_without(const Tensor& self, const DimSet& dims) {
  Dims sizes(self.sizes());
  for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = dims[i] ? 1 : sizes[i];
  return sizes;
}

}  // namespace

ReducePlan plan_total(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim,
                      std::optional<ScalarType> dtype) {
  OPYARD_CHECK(statistic != Statistic::Mean || dtypes::floating.contains(dtype.value_or(self.dtype())),
               "'{}' is {}, but a mean is floating point. Give a 'dtype' such as float32.",
               dtype ? "dtype" : "self", dtype.value_or(self.dtype()));
  const DimSet dims = reduced_dims(self, dim);
  return {{statistic, dims}, result_of(self, dims, keepdim, dtype.value_or(summed_dtype(self.dtype())))};
}

ReducePlan plan_var(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                    bool keepdim) {
  const DimSet dims = reduced_dims(self, dim);
  return {{Statistic::Variance, dims, correction ? correction->to_double() : 1},
          result_of(self, dims, keepdim, self.dtype())};
}

ReducePlan plan_std(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                    bool keepdim) {
  ReducePlan plan = plan_var(self, dim, correction, keepdim);
  plan.reduction.takes_root = true;
  return plan;
}

ReducePlan plan_truth(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim) {
  const DimSet dims = dim && dim->empty() ? DimSet() : reduced_dims(self, dim);
  const ScalarType dtype = self.dtype() == ScalarType::UInt8 ? ScalarType::UInt8 : ScalarType::Bool;
  return {{statistic, dims}, result_of(self, dims, keepdim, dtype)};
}

ReducePlan plan_extreme(Statistic statistic, const Tensor& self, IntList dim, bool keepdim) {
  const DimSet dims = searched_dims(self, dim);
  return {{statistic, dims}, result_of(self, dims, keepdim, self.dtype())};
}

ArgReducePlan plan_arg_extreme(Statistic statistic, const Tensor& self, std::optional<std::int64_t> dim,
                               bool keepdim) {
  const DimSet dims = searched_dims(self, dim ? IntList(&*dim, 1) : IntList());
  return {{statistic, dims}, result_of(self, dims, keepdim, ScalarType::Int64)};
}

IndexedReducePlan plan_indexed_extreme(Statistic statistic, const Tensor& self, std::int64_t dim,
                                       bool keepdim) {
  const DimSet dims = searched_dims(self, {dim});
  return {{statistic, dims},
          {result_of(self, dims, keepdim, self.dtype()), result_of(self, dims, keepdim, ScalarType::Int64)}};
}

void check_has_elements(const Tensor& self) {
  OPYARD_CHECK(self.numel() != 0, "'self' has shape {}, so there is no element to choose", self.sizes());
}

LoopPlan kept_loops(const Tensor& self, const DimSet& reduced, const Tensor& values, const Tensor& indices) {
  const Dims strides[] = {broadcast_strides(self, self.sizes().size()), result_strides(self, reduced, values),
                          indices.defined() ? result_strides(self, reduced, indices) : Dims()};
  return LoopPlan(sizes_without(self, reduced), std::span(strides, indices.defined() ? 3 : 2));
}

LoopPlan reduced_loops(const Tensor& self, const DimSet& reduced, bool counts_terms) {
  const Dims strides[] = {broadcast_strides(self, self.sizes().size()),
                          counts_terms ? counting_strides(self, reduced) : Dims()};
  return LoopPlan(sizes_without(self, ~reduced), std::span(strides, counts_terms ? 2 : 1));
}

bool has_closer_results(const LoopPlan& kept, const LoopPlan& reduced) {
  const std::int64_t result_step = kept.columns().strides[0];
  const std::int64_t term_step = reduced.columns().strides[0];
  return result_step != 0 && (term_step == 0 || result_step < term_step);
}

ScalarType term_dtype(Statistic statistic, ScalarType of_self, ScalarType of_result) {
  if (statistic == Statistic::Sum || statistic == Statistic::Product) return of_result;
  if (statistic == Statistic::Mean) return computed_dtype(of_result);
  return statistic == Statistic::Any || statistic == Statistic::All ? ScalarType::Bool : of_self;
}

double of_no_terms(Statistic statistic) {
  if (statistic == Statistic::Sum || statistic == Statistic::Any) return 0;
  if (statistic == Statistic::Product || statistic == Statistic::All) return 1;
  return std::numeric_limits<double>::quiet_NaN();
}

}  // namespace opyard::kernels
