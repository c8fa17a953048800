#include "kernels/cpu/distance_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

// SSE4 is left out because each target adds seconds to the build.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (OPYARD_SKIPPED_TARGETS | HWY_SSE4)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/distance_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): the files below use it.

#include "kernels/cpu/vector_math.inc"
// Each builds on the one before.
#include "kernels/cpu/vector_functions.inc"
#include "kernels/cpu/vector_rows.inc"

namespace {

enum class Order : std::uint8_t { Zero, One, Two, Infinity, Other };

/// For the elements after the last whole vector of a row, since a part of a vector is slow to load.
template <class T>
struct OneLane : ScalarMath<T> {
  using Value = T;
  static std::int64_t lanes() { return 1; }
  static T load(const T* from) { return *from; }
  static void store(T* to, T value) { *to = value; }
};

/// An order's arithmetic, in the values of `M`.
template <class M, class T, Order order>
struct Terms {
  using V = typename M::Value;

  static HWY_INLINE V join(V a, V b) {
    if constexpr (order == Order::Infinity) return M::select(M::either(M::less(a, b), M::is_nan(b)), b, a);
    return M::add(a, b);
  }

  static HWY_INLINE V term(V difference, T p) {
    if constexpr (order == Order::Zero) return M::select(M::nonzero(difference), M::splat(1), M::zero());
    if constexpr (order == Order::Two) return M::mul(difference, difference);
    if constexpr (order == Order::Other) return M::pow(M::abs(difference), M::splat(p));
    return M::abs(difference);
  }

  /// The slope of a distance at a difference, times `weight`. Of order 2, that is already divided by the
  /// distance.
  static HWY_INLINE V slope(V difference, V weight, V distance, T p) {
    if constexpr (order == Order::Two) return M::mul(difference, weight);
    const V size = M::abs(difference);
    V product = M::select(M::less(difference, M::zero()), M::neg(weight), weight);
    if constexpr (order == Order::Other)
      product = M::mul(product, M::pow(M::div(size, distance), M::splat(p - 1)));
    return M::select(order == Order::Infinity ? M::equal(size, distance) : M::nonzero(size), product,
                     M::zero());
  }

  /// Adds the slopes of a few pairs in the columns from `first` to `end`.
  static HWY_INLINE void add_slopes(T* of_row, T* of_others, const RowPairs& pairs, const T* weights,
                                    const T* distances, std::int64_t first, std::int64_t end) {
    const auto [own, others, count, stride, columns, p] = pairs;
    for (std::int64_t k = first; k < end; k += M::lanes()) {
      const V row = M::load(static_cast<const T*>(own) + k);
      V total = M::zero();
      for (std::int64_t j = 0, at = k; j < count; ++j, at += stride) {
        if (order == Order::Other && distances[j] == 0) continue;
        const V part = slope(M::sub(row, M::load(static_cast<const T*>(others) + at)), M::splat(weights[j]),
                             M::splat(distances[j]), static_cast<T>(p));
        total = M::add(total, part);
        if (of_others != nullptr) M::store(of_others + at, M::sub(M::load(of_others + at), part));
      }
      M::store(of_row + k, M::add(M::load(of_row + k), total));
    }
  }
};

/// For rows whose powers overflow or underflow.
template <class T>
HWY_NOINLINE T scaled_distance(const T* row, const T* other, std::int64_t columns, double p) {
  T largest = 0;
  for (std::int64_t k = 0; k < columns; ++k) largest = std::max(largest, std::abs(row[k] - other[k]));
  if (largest == 0 || std::isinf(largest)) return largest;
  double total = 0;
  for (std::int64_t k = 0; k < columns; ++k) total += std::pow(std::abs(row[k] - other[k]) / largest, p);
  return static_cast<T>(largest * std::pow(total, 1 / p));
}

template <class T, Order order>
struct Distance {
  using M = VectorRows<T>;
  using V = typename M::Value;
  using Whole = Terms<M, T, order>;
  using Rest = Terms<OneLane<T>, T, order>;

  static HWY_INLINE T join_whole_vectors(const T* row, const T* other, std::int64_t columns, T p) {
    const V terms = M::template fold<Whole::join>(columns, M::zero(), [&](V total, auto at) HWY_ATTR {
      return Whole::join(total, Whole::term(M::sub(at.load(row), at.load(other)), p));
    });
    if constexpr (order == Order::Infinity)
      return M::any(M::is_nan(terms)) ? NAN : M::first(M::largest(terms));
    return M::total(terms);
  }

  static HWY_FLATTEN void measure(void* distances, const RowPairs& pairs) {
    const auto [own, others, count, stride, columns, power] = pairs;
    const T* const row = static_cast<const T*>(own);
    const auto p = static_cast<T>(power);
    const std::int64_t whole = columns - columns % M::lanes();
    for (std::int64_t j = 0; j < count; ++j) {
      const T* const other = static_cast<const T*>(others) + j * stride;
      T total = whole > 0 ? join_whole_vectors(row, other, whole, p) : 0;
      for (std::int64_t k = whole; k < columns; ++k)
        total = Rest::join(total, Rest::term(row[k] - other[k], p));
      if constexpr (order == Order::Two || order == Order::Other) {
        using Limits = std::numeric_limits<T>;
        if (total > Limits::max() || total < Limits::min() / Limits::epsilon()) {
          total = scaled_distance(row, other, columns, power);
        } else {
          total = order == Order::Two ? std::sqrt(total) : std::pow(total, 1 / p);
        }
      }
      static_cast<T*>(distances)[j] = total;
    }
  }

  static HWY_FLATTEN void add_gradients(void* of_row, void* of_others, const RowPairs& pairs,
                                        const void* grads, const void* distances) {
    // The gradient of the row stays in a register while a block of the others, which stays in the cache,
    // passes.
    constexpr std::int64_t most = 16;
    const std::int64_t whole = pairs.columns - pairs.columns % M::lanes();
    for (std::int64_t first = 0; first < pairs.count; first += most) {
      RowPairs block = pairs;
      block.others = static_cast<const T*>(pairs.others) + first * pairs.stride;
      block.count = std::min(most, pairs.count - first);
      const T* const lengths = static_cast<const T*>(distances) + first;
      T weights[most];
      for (std::int64_t j = 0; j < block.count; ++j) {
        const T grad = static_cast<const T*>(grads)[first + j];
        weights[j] = lengths[j] == 0 ? 0 : grad / (order == Order::Two ? lengths[j] : 1);
      }
      T* const mirrored = of_others == nullptr ? nullptr : static_cast<T*>(of_others) + first * pairs.stride;
      Whole::add_slopes(static_cast<T*>(of_row), mirrored, block, weights, lengths, 0, whole);
      Rest::add_slopes(static_cast<T*>(of_row), mirrored, block, weights, lengths, whole, pairs.columns);
    }
  }

  static DistanceLoops loops() { return {measure, add_gradients}; }
};

template <class T>
DistanceLoops loops_of_order(double p) {
  if (p == 0) return {Distance<T, Order::Zero>::measure, nullptr};
  if (p == 1) return Distance<T, Order::One>::loops();
  if (p == 2) return Distance<T, Order::Two>::loops();
  return std::isinf(p) ? Distance<T, Order::Infinity>::loops() : Distance<T, Order::Other>::loops();
}

DistanceLoops target_distance_loops(ScalarType dtype, double p) {
  return dtype == ScalarType::Float64 ? loops_of_order<double>(p) : loops_of_order<float>(p);
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_distance_loops);

DistanceLoops distance_loops(ScalarType dtype, double p) {
  return HWY_DYNAMIC_DISPATCH(target_distance_loops)(dtype, p);
}

}  // namespace opyard::kernels::cpu
#endif
