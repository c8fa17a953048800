// Moments take two passes over a block that stays in the cache. The first adds up distances from the first
// element, so that a large offset costs no precision and the mean of equal numbers is exact.

#include "kernels/cpu/norm_loops.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>

#include "kernels/cpu/extended_moments.h"
#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/norm_loops.cpp"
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

template <class T>
HWY_INLINE Moments block_moments(const T* x, std::int64_t count) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  const V first = M::splat(x[0]);
  const V distances = M::template fold<M::add>(count, M::zero(), [&](V sum, auto at) HWY_ATTR {
    return M::add(sum, M::sub(at.load(x, first), first));
  });
  const T mean = x[0] + M::total(distances) / static_cast<T>(count);
  const V centre = M::splat(mean);
  const V squares = M::template fold<M::add>(count, M::zero(), [&](V sum, auto at) HWY_ATTR {
    const V distance = M::sub(at.load(x, centre), centre);
    return M::fused(distance, distance, sum);
  });
  return {static_cast<double>(count), mean, M::total(squares)};
}

template <class T>
HWY_INLINE Moments moments_of(const T* x, std::int64_t count) {
  constexpr std::int64_t block = 2048;
  Moments moments = block_moments(x, std::min(block, count));
  for (std::int64_t i = block; i < count; i += block) {
    moments.merge(block_moments(x + i, std::min(block, count - i)));
  }
  return moments;
}

template <class T>
HWY_FLATTEN void row_moments(Moments* out, const void* x, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    out[row] = moments_of(static_cast<const T*>(x) + row * columns, columns);
  }
}

template <class T>
HWY_FLATTEN void column_moments(Moments* out, const void* inputs, std::int64_t rows, std::int64_t columns) {
  using M = VectorRows<T>;
  constexpr std::int64_t panel = 256;
  for (std::int64_t start = 0; start < columns; start += panel) {
    const T* const x = static_cast<const T*>(inputs) + start;
    const std::int64_t width = std::min(panel, columns - start);
    HWY_ALIGN T means[panel] = {};
    HWY_ALIGN T squares[panel] = {};
    for (std::int64_t row = 1; row < rows; ++row) {
      M::for_each(width, [&](auto at) HWY_ATTR {
        const auto distance = M::sub(at.load(x + row * columns), at.load(x));
        M::store(means + at.index, M::add(M::load(means + at.index), distance));
      });
    }
    M::for_each(width, [&](auto at) HWY_ATTR {
      M::store(means + at.index, M::add(at.load(x), M::div(M::load(means + at.index), M::splat(rows))));
    });
    for (std::int64_t row = 0; row < rows; ++row) {
      M::for_each(width, [&](auto at) HWY_ATTR {
        const auto distance = M::sub(at.load(x + row * columns), M::load(means + at.index));
        M::store(squares + at.index, M::fused(distance, distance, M::load(squares + at.index)));
      });
    }
    for (std::int64_t i = 0; i < width; ++i)
      out[start + i] = {static_cast<double>(rows), means[i], squares[i]};
  }
}

/// The slow path of a row, which an RMS norm does not centre. It writes nothing if an element is not finite,
/// and otherwise returns the mean and the inverse deviation.
template <class T>
HWY_NOINLINE std::optional<std::pair<T, T>> normalize_extended(T* out, const T* x, std::int64_t count,
                                                               const T* weight, const T* bias, double eps,
                                                               bool centres) {
  std::optional<ExtendedMoments> moments =
      extended_moments([&](const auto& visit) { return std::ranges::all_of(std::span(x, count), visit); });
  if (!moments) return std::nullopt;
  if (!centres) {
    moments->squares += moments->count * moments->mean * moments->mean;
    moments->mean = 0;
  }
  const Extended scale = moments->inverse_deviation(eps);
  for (std::int64_t i = 0; i < count; ++i) {
    const Extended y = (x[i] - moments->mean) * scale * (weight != nullptr ? weight[i] : 1);
    out[i] = static_cast<T>(bias != nullptr ? y + bias[i] : y);
  }
  return std::pair(static_cast<T>(moments->mean), static_cast<T>(scale));
}

template <class T>
HWY_FLATTEN void layer_norm(void* results, const void* inputs, std::int64_t rows, std::int64_t columns,
                            const LayerArrays& arrays, double eps) {
  using M = VectorRows<T>;
  const T* const weight = static_cast<const T*>(arrays.weight);
  const T* const bias = static_cast<const T*>(arrays.bias);
  T* const means = static_cast<T*>(arrays.means);
  T* const scales = static_cast<T*>(arrays.inverse_deviations);
  // The statistics of all rows come first, so that the long waits for their square roots overlap.
  for (std::int64_t row = 0; row < rows; ++row) {
    const Moments moments = moments_of(static_cast<const T*>(inputs) + row * columns, columns);
    means[row] = static_cast<T>(moments.mean);
    const double variance = moments.variance() + eps;
    // The sign marks a row for the slow path.
    scales[row] =
        std::copysign(static_cast<T>(1 / std::sqrt(variance)), is_sound<T>(variance) ? T{1} : T{-1});
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* const x = static_cast<const T*>(inputs) + row * columns;
    T* const out = static_cast<T*>(results) + row * columns;
    if (std::signbit(scales[row])) [[unlikely]] {
      scales[row] = -scales[row];
      if (const auto statistics = normalize_extended(out, x, columns, weight, bias, eps, /*centres=*/true)) {
        std::tie(means[row], scales[row]) = *statistics;
        continue;
      }
    }
    const auto centre = M::splat(means[row]);
    const auto scale = M::splat(scales[row]);
    M::for_each(columns, [&](auto at) HWY_ATTR {
      auto y = M::mul(M::sub(at.load(x), centre), scale);
      if (weight != nullptr) y = M::mul(y, at.load(weight));
      if (bias != nullptr) y = M::add(y, at.load(bias));
      at.store(out, y);
    });
  }
}

template <class T>
HWY_FLATTEN void rms_norm(void* results, const void* inputs, std::int64_t rows, std::int64_t columns,
                          const void* weights, double eps) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  constexpr std::int64_t block = 2048;
  const T* const weight = static_cast<const T*>(weights);
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* const x = static_cast<const T*>(inputs) + row * columns;
    T* const out = static_cast<T*>(results) + row * columns;
    double squares = 0;
    for (std::int64_t start = 0; start < columns; start += block) {
      const auto add_square = [&](V sum, auto at) HWY_ATTR {
        const V number = at.load(x + start);
        return M::fused(number, number, sum);
      };
      squares += M::total(M::template fold<M::add>(std::min(block, columns - start), M::zero(), add_square));
    }
    const double mean_square = squares / static_cast<double>(columns) + eps;
    if (!is_sound<T>(mean_square) &&
        normalize_extended<T>(out, x, columns, weight, nullptr, eps, /*centres=*/false))
      continue;
    const V scale = M::splat(1 / std::sqrt(mean_square));
    M::for_each(columns, [&](auto at) HWY_ATTR {
      const V y = M::mul(at.load(x), scale);
      at.store(out, weight != nullptr ? M::mul(y, at.load(weight)) : y);
    });
  }
}

template <class T, bool by_row>
HWY_FLATTEN void rescale(void* results, const void* inputs, std::int64_t rows, std::int64_t columns,
                         const Rescaling& by) {
  using M = VectorRows<T>;
  const T* const centres = static_cast<const T*>(by.centres);
  const T* const scales = static_cast<const T*>(by.scales);
  const T* const shifts = static_cast<const T*>(by.shifts);
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* const x = static_cast<const T*>(inputs) + row * columns;
    T* const out = static_cast<T*>(results) + row * columns;
    if constexpr (by_row) {
      const auto centre = M::splat(centres[row]);
      const auto scale = M::splat(scales[row]);
      const auto shift = M::splat(shifts[row]);
      M::for_each(columns, [&](auto at) HWY_ATTR {
        at.store(out, M::fused(M::sub(at.load(x), centre), scale, shift));
      });
    } else {
      M::for_each(columns, [&](auto at) HWY_ATTR {
        at.store(out, M::fused(M::sub(at.load(x), at.load(centres)), at.load(scales), at.load(shifts)));
      });
    }
  }
}

template <class T>
constexpr NormLoops loops{layer_norm<T>,     rms_norm<T>,      row_moments<T>,
                          column_moments<T>, rescale<T, true>, rescale<T, false>};

const NormLoops* choose_norm_loops(ScalarType dtype) {
  return dtype == ScalarType::Float64 ? &loops<double> : &loops<float>;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(choose_norm_loops);

const NormLoops& norm_loops(ScalarType dtype) { return *HWY_DYNAMIC_DISPATCH(choose_norm_loops)(dtype); }

}  // namespace opyard::kernels::cpu
#endif
