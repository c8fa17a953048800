#pragma once

// What each reduction keeps of its terms. A fold has a `State`, which it can
//   start(first)               given the first term of the result, which is also added later,
//   add(state, term, place)    where `place` counts the terms in row-major order,
//   merge(a, b)                and
//   finish(result, state)      write.

#include <cstdint>
#include <limits>

#include "kernels/cuda/device/packs.h"
#include "kernels/plans/scalar_math.h"

namespace opyard::kernels::cuda::folds {

/// A sum, a mean or a product, in int64, float or double.
template <class Number, bool Multiplies>
struct Total {
  using State = Number;
  using M = ScalarMath<Number>;

  Elements values;
  Number divisor;

  __device__ State start(Number /*first*/) const { return Multiplies ? 1 : 0; }
  __device__ State add(State state, Number term, std::int64_t /*place*/) const { return merge(state, term); }
  __device__ State merge(State a, State b) const { return Multiplies ? M::mul(a, b) : M::add(a, b); }
  __device__ void finish(std::int64_t result, State state) const {
    values.set(result, M::is_float ? M::div(state, divisor) : state);
  }
};

/// Sums of the distances from one of the terms and of their squares, in double. A term lies within
/// sqrt(count) deviations of the mean, so at most log2(count) bits cancel.
struct Spread {
  struct State {
    double centre;
    double sum;
    double squares;
  };

  Elements means;  ///< May have no data.
  Elements variances;
  double count;
  double divisor;

  __device__ static State start(double first) { return {first, 0, 0}; }
  __device__ static State add(const State& state, double term, std::int64_t /*place*/) {
    const double distance = term - state.centre;
    return merge(state, {0, distance, distance * distance});
  }
  __device__ static State merge(const State& a, const State& b) {
    return {a.centre, a.sum + b.sum, a.squares + b.squares};
  }
  __device__ void finish(std::int64_t result, const State& state) const {
    const double shift = state.sum / count;
    const double squares = state.squares - state.sum * shift;
    if (means.data != nullptr) means.set(result, state.centre + shift);
    variances.set(result, (squares < 0 ? 0 : squares) / divisor);
  }
};

/// Whether `a` is further out than `b`. NaN is furthest in both directions.
template <class Number>
__device__ bool beats(bool is_max, Number a, Number b) {
  return (is_max ? a > b : a < b) || (ScalarMath<Number>::is_nan(a) && !ScalarMath<Number>::is_nan(b));
}

template <class Number>
struct Extreme {
  using State = Number;

  Elements values;
  bool is_max;

  __device__ State start(Number first) const { return first; }
  __device__ State add(State state, Number term, std::int64_t /*place*/) const { return merge(state, term); }
  __device__ State merge(State a, State b) const { return beats(is_max, b, a) ? b : a; }
  __device__ void finish(std::int64_t result, State state) const { values.set(result, state); }
};

/// An extreme and its first place.
template <class Number>
struct PlacedExtreme {
  struct State {
    Number value;
    std::int64_t place;
  };

  Elements values;  ///< May have no data.
  std::int64_t* indices;
  bool is_max;

  __device__ State start(Number first) const { return {first, 0}; }
  __device__ State add(const State& state, Number term, std::int64_t place) const {
    return merge(state, {term, place});
  }
  __device__ State merge(const State& a, const State& b) const {
    return beats(is_max, b.value, a.value) || (b.place < a.place && !beats(is_max, a.value, b.value)) ? b : a;
  }
  __device__ void finish(std::int64_t result, const State& state) const {
    if (values.data != nullptr) values.set(result, state.value);
    indices[result] = state.place;
  }
};

}  // namespace opyard::kernels::cuda::folds
