#pragma once

// The plans of the reductions. Each describes the work as a Reduction, and a backend has one driver for
// those.

#include <bitset>
#include <cstdint>
#include <optional>

#include <opyard/kernel/loop_plan.h>
#include <opyard/kernel/tensor_spec.h>
#include <opyard/value/scalar.h>

namespace opyard::kernels {

enum class Statistic : std::uint8_t { Sum, Mean, Product, Variance, Max, Min, Any, All };

using DimSet = std::bitset<max_dims>;

struct Reduction {
  Statistic statistic;
  DimSet dims;              ///< Those that are reduced.
  double correction = 0;    ///< A variance is divided by the number of terms less this.
  bool takes_root = false;  ///< Of a variance. Only the CPU is asked to.
};

struct ReducePlan {
  Reduction reduction;
  TensorSpec result;
};

/// The result is the first index of a Max or a Min, in row-major order of the reduced dimensions.
struct ArgReducePlan {
  Reduction reduction;
  TensorSpec result;
};

/// The results are a Max or a Min, and that index.
struct IndexedReducePlan {
  Reduction reduction;
  TensorSpec results[2];
};

// In these a `dim` that is absent names all dimensions. So does an empty list, except in `plan_truth`.

/// A Sum, a Mean or a Product.
ReducePlan plan_total(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim,
                      std::optional<ScalarType> dtype);
ReducePlan plan_var(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                    bool keepdim);
ReducePlan plan_std(const Tensor& self, std::optional<IntList> dim, std::optional<Scalar> correction,
                    bool keepdim);
/// Any or All.
ReducePlan plan_truth(Statistic statistic, const Tensor& self, std::optional<IntList> dim, bool keepdim);
ReducePlan plan_extreme(Statistic statistic, const Tensor& self, IntList dim, bool keepdim);
ArgReducePlan plan_arg_extreme(Statistic statistic, const Tensor& self, std::optional<std::int64_t> dim,
                               bool keepdim);
IndexedReducePlan plan_indexed_extreme(Statistic statistic, const Tensor& self, std::int64_t dim,
                                       bool keepdim);

/// The default dtype of a sum or a product.
constexpr ScalarType summed_dtype(ScalarType dtype) {
  return (dtypes::floating | dtypes::complex).contains(dtype) ? dtype : ScalarType::Int64;
}

/// Refuses to take an extreme of all the elements if there are none.
void check_has_elements(const Tensor& self);

/// The loops over the dimensions that are not reduced. Operand 0 is `self`, and the two results follow. One
/// that is undefined stands for a contiguous one.
LoopPlan kept_loops(const Tensor& self, const DimSet& reduced, const Tensor& values = {},
                    const Tensor& indices = {});

/// The loops over the others. Operand 0 is `self`. With `counts_terms`, operand 1 is the index of the term in
/// row-major order.
LoopPlan reduced_loops(const Tensor& self, const DimSet& reduced, bool counts_terms);

/// Whether, by those loops, neighbouring results lie closer together in `self` than neighbouring terms.
bool has_closer_results(const LoopPlan& kept, const LoopPlan& reduced);

/// The dtype that PyTorch converts each term to before it does anything else.
ScalarType term_dtype(Statistic statistic, ScalarType of_self, ScalarType of_result);

/// The result where there are no terms.
double of_no_terms(Statistic statistic);

}  // namespace opyard::kernels
