#pragma once

// The rules of the operators that draw random numbers, and the distributions that their arguments stand for.
// All throw ArgumentError.

#include <cstdint>
#include <optional>
#include <string_view>

#include <opyard/ops/random.h>
#include <opyard/tensor/tensor.h>

#include "kernels/plans/philox.h"

namespace opyard::kernels {

/// Takes the next `blocks` blocks of `generator`, or of the default one.
inline RandomStream reserve(const std::optional<Generator>& generator, std::int64_t blocks) {
  const Generator source = generator ? *generator : default_generator();
  return {source.seed(), source.advance(blocks)};
}

/// Calls `visitor` with the distribution that has these parameters, in the type that `dtype` is computed in.
template <template <class> class Distribution, class Visitor, class... Reals>
void visit_reals(ScalarType dtype, const Visitor& visitor, Reals... parameters) {
  if (dtype == ScalarType::Float64) {
    visitor(Distribution<double>{parameters...});
  } else {
    visitor(Distribution<float>{static_cast<float>(parameters)...});
  }
}

/// The largest number of the floating-point `dtype` that is below `to`, or `from` if the two round alike.
double last_before(double from, double to, ScalarType dtype);

/// The integers from `from` to `to - 1`, whose ends are drawn in until `dtype` holds them exactly.
Integers integers_between(std::int64_t from, std::optional<std::int64_t> to, ScalarType dtype);

/// Whether `randperm` can give this many numbers in `dtype`.
void check_permutation(std::int64_t n, ScalarType dtype);

// These return `self`, and take nothing from the generator.
namespace meta {

Tensor uniform(const Tensor& self, double from, double to, const std::optional<Generator>& generator);
Tensor normal(const Tensor& self, double mean, double deviation, const std::optional<Generator>& generator);
Tensor random_integers(const Tensor& self, std::int64_t from, std::optional<std::int64_t> to,
                       const std::optional<Generator>& generator);

}  // namespace meta
}  // namespace opyard::kernels
