#pragma once

// The rules of the reductions. Each checks the arguments, throwing ArgumentError, and describes the work as a
// Reduction. A backend supplies one function that carries any of those out, and Meta's does nothing.

#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include <opyard/kernel/loop_plan.h>
#include <opyard/tensor/tensor.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels {

enum class Statistic : std::uint8_t { Sum, Mean, Product, Variance, Max, Min, Any, All };

using DimSet = std::bitset<max_dims>;

/// What to compute from `self`. The results are contiguous and on its device, and their elements are not set.
struct Reduction {
  Statistic statistic;
  DimSet dims;  ///< Those that are reduced.
  Tensor values = {};
  /// For Max and Min: the first place of the extreme, in row-major order of `dims`. Either result may be
  /// undefined, if the operator does not return it.
  Tensor indices = {};
  double correction = 0;    ///< A variance is divided by the number of terms less this.
  bool takes_root = false;  ///< Of a variance. Only the CPU is asked to.
};

/// The default dtype of a sum or a product.
constexpr ScalarType summed_dtype(ScalarType dtype) {
  return is_floating_point(dtype) ? dtype : ScalarType::Int64;
}

/// The loops over the dimensions that are, or are not, reduced. Operand 0 is `self`. Operand 1 is the index
/// of the result or, with `counts_terms`, the place of the term in row-major order.
LoopPlan plan_over(bool reducing, const Tensor& self, const DimSet& reduced, bool counts_terms = false);

/// Whether, by those plans, neighbouring results lie closer together in `self` than neighbouring terms.
bool has_closer_results(const LoopPlan& kept, const LoopPlan& reduced);

/// The dtype that PyTorch converts each term to before it does anything else.
ScalarType term_dtype(const Reduction& reduction, const Tensor& self);

/// The result where there are no terms.
double of_no_terms(Statistic statistic);

/// Refuses to take an extreme of all the elements if there are none.
void check_has_elements(const Tensor& self);

// In these a `dim` that is absent names all dimensions. So does an empty list, except in `truth_rule`.

Reduction total_rule(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim,
                     std::optional<ScalarType> dtype);
Reduction variance_rule(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                        bool keepdim);
Reduction truth_rule(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim);

enum class Wanted : std::uint8_t { Values, Indices, Both };
Reduction extreme_rule(Statistic statistic, Wanted wanted, const Tensor& self, IntList dim, bool keepdim);

/// The kernels of a backend whose `fill` sets the results of a Reduction.
template <void (*fill)(const Reduction& reduction, const Tensor& self)>
class Reductions {
  using enum Statistic;
  using Dim = std::optional<IntList>;
  using Dtype = std::optional<ScalarType>;

 public:
  static Tensor sum(const Tensor& self, Dim dim, bool keepdim, Dtype dtype) {
    return run(total_rule(Sum, self, dim, keepdim, dtype), self).values;
  }
  static Tensor mean(const Tensor& self, Dim dim, bool keepdim, Dtype dtype) {
    return run(total_rule(Mean, self, dim, keepdim, dtype), self).values;
  }
  static Tensor prod(const Tensor& self, Dtype dtype) {
    return run(total_rule(Product, self, std::nullopt, false, dtype), self).values;
  }
  static Tensor prod_dim(const Tensor& self, std::int64_t dim, bool keepdim, Dtype dtype) {
    return run(total_rule(Product, self, IntList{dim}, keepdim, dtype), self).values;
  }
  static Tensor var(const Tensor& self, Dim dim, std::optional<Scalar> correction, bool keepdim) {
    return run(variance_rule(self, dim, correction, keepdim), self).values;
  }

  static Tensor any(const Tensor& self, Dim dim, bool keepdim) {
    return run(truth_rule(Any, self, dim, keepdim), self).values;
  }
  static Tensor all(const Tensor& self, Dim dim, bool keepdim) {
    return run(truth_rule(All, self, dim, keepdim), self).values;
  }

  static Tensor amax(const Tensor& self, IntList dim, bool keepdim) {
    return run(extreme_rule(Max, Wanted::Values, self, dim, keepdim), self).values;
  }
  static Tensor amin(const Tensor& self, IntList dim, bool keepdim) {
    return run(extreme_rule(Min, Wanted::Values, self, dim, keepdim), self).values;
  }
  static Tensor argmax(const Tensor& self, std::optional<std::int64_t> dim, bool keepdim) {
    return run(extreme_rule(Max, Wanted::Indices, self, listed(dim), keepdim), self).indices;
  }
  static Tensor argmin(const Tensor& self, std::optional<std::int64_t> dim, bool keepdim) {
    return run(extreme_rule(Min, Wanted::Indices, self, listed(dim), keepdim), self).indices;
  }
  static std::tuple<Tensor, Tensor> max(const Tensor& self, std::int64_t dim, bool keepdim) {
    return both(run(extreme_rule(Max, Wanted::Both, self, {dim}, keepdim), self));
  }
  static std::tuple<Tensor, Tensor> min(const Tensor& self, std::int64_t dim, bool keepdim) {
    return both(run(extreme_rule(Min, Wanted::Both, self, {dim}, keepdim), self));
  }

 private:
  static Reduction run(Reduction reduction, const Tensor& self) {
    fill(reduction, self);
    return reduction;
  }
  static std::tuple<Tensor, Tensor> both(Reduction done) {
    return {std::move(done.values), std::move(done.indices)};
  }
  static IntList listed(const std::optional<std::int64_t>& dim) {
    return dim ? IntList(&*dim, 1) : IntList();
  }
};

inline void leave_unset(const Reduction& /*reduction*/, const Tensor& /*self*/) {}
using MetaReductions = Reductions<leave_unset>;

}  // namespace opyard::kernels
