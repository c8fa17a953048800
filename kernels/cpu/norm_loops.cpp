// Moments take two passes over a block that stays in the cache. The first adds up distances from the first
// element, so that a large offset costs no precision and the mean of equal numbers is exact.

#include "kernels/cpu/norm_loops.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/column_blocks.h"
#include "kernels/cpu/extended_moments.h"
#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

// SSE4 is left out because each target adds seconds to the build.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (OPYARD_SKIPPED_TARGETS | HWY_SSE4)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/norm_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): the files below use it.

#include "kernels/cpu/vector_math.inc"
#include "kernels/cpu/widened_loads.inc"
// Each builds on the one before.
#include "kernels/cpu/vector_functions.inc"
#include "kernels/cpu/vector_rows.inc"

namespace {

constexpr std::int64_t block = 2048;
/// So many rows take each pass together, so that the waits for their sums and square roots overlap.
constexpr std::int64_t max_batch = 16;

/// For at most `max_batch` rows of at most a block.
template <class S, class T>
HWY_NOINLINE HWY_FLATTEN void block_moments(T* means, T* squares, const S* inputs, std::int64_t rows,
                                            std::int64_t count) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  for (std::int64_t row = 0; row < rows; ++row) {
    const S* const x = inputs + row * count;
    const V first = M::splat(static_cast<T>(x[0]));
    const V distances = M::template fold<M::add>(count, M::zero(), [&](V sum, auto at) HWY_ATTR {
      return M::add(sum, M::sub(at.load(x, first), first));
    });
    means[row] = M::first(first) + M::total(distances) / static_cast<T>(count);
  }
  for (std::int64_t row = 0; row < rows; ++row) {
    const V centre = M::splat(means[row]);
    squares[row] = M::total(M::template fold<M::add>(count, M::zero(), [&](V sum, auto at) HWY_ATTR {
      const V distance = M::sub(at.load(inputs + row * count, centre), centre);
      return M::fused(distance, distance, sum);
    }));
  }
}

HWY_INLINE std::int64_t batch_of(std::int64_t columns) {
  return columns <= block / max_batch ? max_batch : std::max<std::int64_t>(block / columns, 1);
}

template <class S>
HWY_NOINLINE void row_moments(Moments* out, const void* inputs, std::int64_t rows, std::int64_t columns) {
  Computed<S> means[max_batch];
  Computed<S> squares[max_batch];
  const std::int64_t batch = batch_of(columns);
  const std::int64_t head = std::min(block, columns);
  for (std::int64_t first = 0; first < rows; first += batch) {
    const S* const x = static_cast<const S*>(inputs) + first * columns;
    const std::int64_t count = std::min(batch, rows - first);
    block_moments(means, squares, x, count, head);
    for (std::int64_t i = 0; i < count; ++i)
      out[first + i] = {static_cast<double>(head), means[i], squares[i]};
    for (std::int64_t start = block; start < columns; start += block) {
      const std::int64_t length = std::min(block, columns - start);
      block_moments(means, squares, x + start, 1, length);
      out[first].merge({static_cast<double>(length), means[0], squares[0]});
    }
  }
}

template <class S>
HWY_FLATTEN void column_moments(void* all_means, void* all_squares, const void* inputs, std::int64_t rows,
                                std::int64_t columns, std::int64_t stride) {
  using T = Computed<S>;
  using M = VectorRows<T>;
  const S* const x = static_cast<const S*>(inputs);
  HWY_ALIGN T means[ColumnBlocks::max_columns];
  HWY_ALIGN T sums[ColumnBlocks::max_columns];
  const auto add_squares_or_distances = [&](bool squares) HWY_ATTR {
    M::for_each_in_bands(rows, columns, [&](std::int64_t row, auto at, auto count) HWY_ATTR {
      const auto centre = M::load(means + at.index);
      auto sum = row == 0 ? M::zero() : M::load(sums + at.index);
      HWY_UNROLL(4) for (int k = 0; k < decltype(count)::value; ++k) {
        const auto distance = M::sub(at.load(x + (row + k) * stride), centre);
        sum = squares ? M::fused(distance, distance, sum) : M::add(sum, distance);
      }
      M::store(sums + at.index, sum);
    });
  };
  M::for_each(columns, [&](auto at) HWY_ATTR { M::store(means + at.index, at.load(x)); });
  add_squares_or_distances(false);
  for (std::int64_t i = 0; i < columns; i += M::lanes())
    M::store(means + i, M::add(M::load(means + i), M::div(M::load(sums + i), M::splat(rows))));
  add_squares_or_distances(true);
  std::copy_n(means, columns, static_cast<T*>(all_means));
  std::copy_n(sums, columns, static_cast<T*>(all_squares));
}

/// The slow path of a row, which an RMS norm does not centre. It writes nothing if an element is not finite,
/// and otherwise returns the mean and the inverse deviation. The parameters of the row start at `first`.
template <class S, class T = Computed<S>>
HWY_NOINLINE std::optional<std::pair<T, T>> normalize_extended(S* out, const S* x, std::int64_t count,
                                                               const LayerArrays& arrays, std::int64_t first,
                                                               double eps, bool centres) {
  std::optional<ExtendedMoments> moments = extended_moments([&](const auto& visit) {
    return std::all_of(x, x + count, [&](S number) { return visit(static_cast<T>(number)); });
  });
  if (!moments) return std::nullopt;
  if (!centres) {
    moments->squares += moments->count * moments->mean * moments->mean;
    moments->mean = 0;
  }
  const auto parameter = [&](const void* array, std::int64_t i) {
    const std::int64_t index = first + i / arrays.plane;
    return arrays.has_wide_parameters ? static_cast<const T*>(array)[index]
                                      : static_cast<T>(static_cast<const S*>(array)[index]);
  };
  const Extended scale = moments->inverse_deviation(eps);
  for (std::int64_t i = 0; i < count; ++i) {
    Extended y = (static_cast<T>(x[i]) - moments->mean) * scale;
    if (arrays.weight != nullptr) y *= parameter(arrays.weight, i);
    if (arrays.bias != nullptr) y += parameter(arrays.bias, i);
    out[i] = S(static_cast<T>(y));
  }
  return std::pair(static_cast<T>(moments->mean), static_cast<T>(scale));
}

/// Writes `(x - centre) * scale * weight + bias`, with the parameters from `first` on.
template <class Parameter, class S, class T>
HWY_INLINE void normalize_row(S* out, const S* x, std::int64_t count, const LayerArrays& arrays,
                              std::int64_t first, T centre, T scale) {
  using M = VectorRows<T>;
  const auto* const weight = static_cast<const Parameter*>(arrays.weight);
  const auto* const bias = static_cast<const Parameter*>(arrays.bias);
  M::fill(out, count, [=](auto at) HWY_ATTR {
    auto y = M::mul(M::sub(at.load(x), M::splat(centre)), M::splat(scale));
    if (weight != nullptr) y = M::mul(y, at.load(weight + first));
    if (bias != nullptr) y = M::add(y, at.load(bias + first));
    return y;
  });
}

template <class S, class T>
HWY_INLINE void rescale_row(S* out, const S* x, std::int64_t count, T centre, T scale, T shift) {
  using M = VectorRows<T>;
  M::fill(out, count, [=](auto at) HWY_ATTR {
    return M::fused(M::sub(at.load(x), M::splat(centre)), M::splat(scale), M::splat(shift));
  });
}

/// As `normalize_row`, where each of `count` planes has one weight and one bias.
template <class S, class T>
HWY_INLINE void normalize_planes(S* out, const S* x, std::int64_t count, const LayerArrays& arrays,
                                 std::int64_t first, T centre, T scale) {
  const auto* const weight = static_cast<const T*>(arrays.weight);
  const auto* const bias = static_cast<const T*>(arrays.bias);
  for (std::int64_t i = 0; i < count; ++i) {
    rescale_row(out + i * arrays.plane, x + i * arrays.plane, arrays.plane, centre,
                weight != nullptr ? scale * weight[first + i] : scale,
                bias != nullptr ? bias[first + i] : T{0});
  }
}

/// Writes rows, given the mean of each and the mean of its squares, and notes the statistics if it `centres`.
template <class S>
HWY_NOINLINE HWY_FLATTEN void normalize_rows(S* out, const S* x, std::int64_t rows, std::int64_t columns,
                                             const LayerArrays& given, const Moments* moments, double eps,
                                             bool centres) {
  using T = Computed<S>;
  const LayerArrays arrays = given;
  T* const means = static_cast<T*>(arrays.means);
  T* const scales = static_cast<T*>(arrays.inverse_deviations);
  bool are_sound[max_batch];
  for (std::int64_t row = 0; row < rows; ++row) {
    const double variance = moments[row].variance() + eps;
    means[row] = static_cast<T>(moments[row].mean);
    scales[row] = static_cast<T>(1 / std::sqrt(variance));
    are_sound[row] = is_sound<T>(variance);
  }
  const std::int64_t width = arrays.plane == 1 ? columns : columns / arrays.plane;
  for (std::int64_t row = 0, group = arrays.first_group; row < rows; ++row, x += columns, out += columns) {
    const std::int64_t first = group * width;
    if (++group == arrays.groups) group = 0;
    if (!are_sound[row]) [[unlikely]] {
      if (const auto statistics = normalize_extended(out, x, columns, given, first, eps, centres)) {
        means[row] = statistics->first;
        scales[row] = statistics->second;
        continue;
      }
    }
    if (arrays.plane > 1) {
      normalize_planes(out, x, width, arrays, first, means[row], scales[row]);
    } else if (Half<S> && !arrays.has_wide_parameters) {
      normalize_row<S>(out, x, columns, arrays, first, means[row], scales[row]);
    } else {
      normalize_row<T>(out, x, columns, arrays, first, means[row], scales[row]);
    }
  }
}

template <class S>
void layer_norm(void* out, const void* x, std::int64_t rows, std::int64_t columns, const LayerArrays& arrays,
                double eps) {
  Moments moments[max_batch];
  LayerArrays own = arrays;
  const std::int64_t batch = batch_of(columns);
  for (std::int64_t first = 0; first < rows; first += batch) {
    const std::int64_t count = std::min(batch, rows - first);
    const S* const from = static_cast<const S*>(x) + first * columns;
    own.means = static_cast<Computed<S>*>(arrays.means) + first;
    own.inverse_deviations = static_cast<Computed<S>*>(arrays.inverse_deviations) + first;
    if (arrays.groups > 1) own.first_group = (arrays.first_group + first) % arrays.groups;
    row_moments<S>(moments, from, count, columns);
    normalize_rows(static_cast<S*>(out) + first * columns, from, count, columns, own, moments, eps,
                   /*centres=*/true);
  }
}

template <class S>
HWY_FLATTEN void rms_norm(void* out, const void* inputs, std::int64_t rows, std::int64_t columns,
                          const LayerArrays& arrays, double eps) {
  using T = Computed<S>;
  using M = VectorRows<T>;
  using V = typename M::Value;
  Moments moments[max_batch];
  T statistics[2][max_batch];
  const LayerArrays own{arrays.weight, nullptr, arrays.has_wide_parameters, statistics[0], statistics[1]};
  const std::int64_t batch = batch_of(columns);
  for (std::int64_t first = 0; first < rows; first += batch) {
    const std::int64_t count = std::min(batch, rows - first);
    const S* const x = static_cast<const S*>(inputs) + first * columns;
    for (std::int64_t row = 0; row < count; ++row) {
      double squares = 0;
      for (std::int64_t start = 0; start < columns; start += block) {
        const auto add_square = [&](V sum, auto at) HWY_ATTR {
          const V number = at.load(x + row * columns + start);
          return M::fused(number, number, sum);
        };
        squares +=
            M::total(M::template fold<M::add>(std::min(block, columns - start), M::zero(), add_square));
      }
      moments[row] = {static_cast<double>(columns), 0, squares};
    }
    normalize_rows(static_cast<S*>(out) + first * columns, x, count, columns, own, moments, eps,
                   /*centres=*/false);
  }
}

template <class S, bool by_row>
HWY_FLATTEN void rescale(void* results, const void* inputs, std::int64_t rows, std::int64_t columns,
                         std::int64_t stride, const Rescaling& by) {
  using T = Computed<S>;
  using M = VectorRows<T>;
  const T* const centres = static_cast<const T*>(by.centres);
  const T* const scales = static_cast<const T*>(by.scales);
  const T* const shifts = static_cast<const T*>(by.shifts);
  for (std::int64_t row = 0; row < rows; ++row) {
    const S* const x = static_cast<const S*>(inputs) + row * stride;
    S* const out = static_cast<S*>(results) + row * stride;
    if constexpr (by_row) {
      rescale_row(out, x, columns, centres[row], scales[row], shifts[row]);
    } else {
      M::for_each(columns, [&](auto at) HWY_ATTR {
        at.store(out, M::fused(M::sub(at.load(x), at.load(centres)), at.load(scales), at.load(shifts)));
      });
    }
  }
}

template <class S>
constexpr NormLoops loops{layer_norm<S>,     rms_norm<S>,      row_moments<S>,
                          column_moments<S>, rescale<S, true>, rescale<S, false>};

const NormLoops* choose_norm_loops(ScalarType dtype) {
  return visit_dtype<dtypes::floating>(dtype, []<class S>() { return &loops<S>; });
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
