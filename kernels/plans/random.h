#pragma once

// The plans of the operators that fill a tensor with random numbers. None takes anything from a generator.

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include <opyard/tensor/tensor.h>
#include <opyard/value/generator.h>

#include "kernels/plans/philox.h"

namespace opyard::kernels {

/// Takes the next `blocks` blocks of `generator`, or of the default one.
RandomStream reserve(const std::optional<Generator>& generator, std::int64_t blocks);

struct DrawPlan {
  std::variant<Uniform<float>, Uniform<double>, Normal<float>, Normal<double>, FewIntegers, Integers>
      distribution;
  const std::optional<Generator>& generator;
};

DrawPlan plan_uniform(const Tensor& self, double from, double to, const std::optional<Generator>& generator);
DrawPlan plan_normal(const Tensor& self, double mean, double deviation,
                     const std::optional<Generator>& generator);
DrawPlan plan_integers(const Tensor& self, std::int64_t from, std::optional<std::int64_t> to,
                       const std::optional<Generator>& generator);

/// An element is 1 where `uniform_` would give a float32 a fraction below `p`.
struct BernoulliPlan {
  float p;
  const std::optional<Generator>& generator;
};

BernoulliPlan plan_bernoulli(const Tensor& self, double p, const std::optional<Generator>& generator);

/// Refuses the argument `p` unless it is one.
void check_probability(double p);

/// Refuses an element of the argument `name` that is NaN, or outside the range from `low` to `high`.
void check_element_within(std::string_view name, double value, double low, double high);

/// The largest finite number of a standard dtype, or for int64 the largest that is a double too.
double largest_number(ScalarType dtype);

/// The smallest normal number of a floating-point dtype, or for float16 the smallest positive one.
double least_positive(ScalarType dtype);

/// Refuses a `randperm` of more numbers than `dtype` holds.
void check_permutation(std::int64_t n, ScalarType dtype);

}  // namespace opyard::kernels
