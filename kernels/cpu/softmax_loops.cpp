// Each line is shifted by its largest element, so that no power overflows. NaN needs no care: it reaches the
// sum, and from there the whole line.

#include "kernels/cpu/softmax_loops.h"

#include <algorithm>
#include <limits>

#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

// SSE4 is left out because each target adds seconds to the build.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (OPYARD_SKIPPED_TARGETS | HWY_SSE4)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/softmax_loops.cpp"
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

/// The most terms that one lane adds up before it starts afresh, which keeps long sums accurate.
constexpr std::int64_t run_length = 128;

template <class T>
constexpr T lowest = -std::numeric_limits<T>::infinity();

/// In float32 vectors, powers are scaled by 2 to this, so that none is subnormal. The sums cancel it.
template <class T>
constexpr int power_shift =
    std::same_as<T, float> && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128 ? 32 : 0;

/// The scaled `exp(x)` of an `x` that is at most 0, or NaN.
template <class T, class V>
HWY_INLINE V power_of(V x) {
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  if constexpr (power_shift<T> != 0) {
    const auto [factor, power] = FloatFunctions::reduced_exp(x);
    const auto exponent = hn::Add(power, hn::Set(hn::RebindToSigned<hn::DFromV<V>>(), 127 + power_shift<T>));
    return hn::IfThenZeroElse(hn::Lt(x, VectorRows<T>::splat(-104)),
                              hn::Mul(factor, hn::BitCast(hn::DFromV<V>(), hn::ShiftLeft<23>(exponent))));
  }
#endif
  return VectorRows<T>::exp(x);
}

/// Turns sums of powers into what multiplies those, or into what is subtracted from their logarithms.
template <class T, bool logarithm>
HWY_INLINE void to_factors(T* sums, std::int64_t count) {
  using M = VectorRows<T>;
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    const auto sum = M::load(sums + i);
    M::store(sums + i, logarithm ? M::log(M::mul(sum, M::splat(1.0 / (std::int64_t{1} << power_shift<T>))))
                                 : M::div(M::splat(1), sum));
  }
}

/// The arrays of a group, row by row.
template <class S>
struct Arrays : SoftmaxGroup {
  using T = Computed<S>;

  S* out(std::int64_t row) const { return static_cast<S*>(data[0]) + row * strides[0]; }
  const S* x(std::int64_t row) const { return static_cast<const S*>(data[1]) + row * strides[1]; }
  const S* y(std::int64_t row) const { return static_cast<const S*>(data[2]) + row * strides[2]; }
  /// Where a row's powers wait for their sum. `offset` is its place in the room for them.
  T* kept([[maybe_unused]] std::int64_t row, [[maybe_unused]] std::int64_t offset) const {
    if constexpr (Half<S>) {
      return static_cast<T*>(powers) + offset;
    } else {
      return out(row);
    }
  }
};

/// The sum of the powers of `x - top` over whole vectors, and of `sum`. Softmax also keeps the terms.
template <class T, bool logarithm, class S, class V>
HWY_INLINE T sum_of_powers(T* kept, const S* x, std::int64_t length, V top, V sum) {
  using M = VectorRows<T>;
  double total = 0;
  std::int64_t i = 0;
  do {
    for (const std::int64_t end = std::min(length, i + run_length * M::lanes()); i < end; i += M::lanes()) {
      const V power = power_of<T>(M::sub(M::load_whole(x + i), top));
      if constexpr (!logarithm) M::store(kept + i, power);
      sum = M::add(sum, power);
    }
    total += M::total(sum);
    sum = M::zero();
  } while (i < length);
  return static_cast<T>(total);
}

// Each pass takes several rows, so that the waits for their maxima, sums and quotients overlap.
template <class S, bool logarithm>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): the passes share their registers.
HWY_FLATTEN void normalize_rows(const SoftmaxGroup& given) {
  using T = Computed<S>;
  using M = VectorRows<T>;
  using V = typename M::Value;
  constexpr std::int64_t most = 16;
  const Arrays<S> group{given};
  const std::int64_t length = group.length;
  const std::int64_t batch = length <= 128 ? most : std::max<std::int64_t>(2048 / length, 1);
  const std::int64_t whole = length - length % M::lanes();
  const typename M::Rest rest{whole, length - whole};
  const V filler = M::splat(lowest<T>);
  T tops[most];
  HWY_ALIGN T factors[most];
  // The rests are kept apart, since a partial store is slow to read back.
  HWY_ALIGN T lasts[most][max_vector_bytes / sizeof(T)];
  for (std::int64_t first = 0; first < group.count; first += batch) {
    const std::int64_t rows = std::min(batch, group.count - first);
    for (std::int64_t row = 0; row < rows; ++row) {
      const S* const x = group.x(first + row);
      tops[row] = M::first(M::largest(M::template fold<M::larger>(
          length, filler, [&](V top, auto at) HWY_ATTR { return M::larger(top, at.load(x, filler)); })));
    }
    std::fill_n(factors, most, T{1});
    for (std::int64_t row = 0; row < rows; ++row) {
      const S* const x = group.x(first + row);
      const V top = M::splat(tops[row]);
      V power = M::zero();
      if (rest.count > 0) {
        const V shifted = M::sub(rest.load(x, filler), top);
        power = power_of<T>(shifted);
        M::store(lasts[row], logarithm ? shifted : power);
      }
      T* const kept = logarithm ? nullptr : group.kept(first + row, row * whole);
      factors[row] = sum_of_powers<T, logarithm>(kept, x, whole, top, power);
    }
    to_factors<T, logarithm>(factors, rows);
    for (std::int64_t row = 0; row < rows; ++row) {
      const S* const x = group.x(first + row);
      const T* const kept = logarithm ? nullptr : group.kept(first + row, row * whole);
      S* const out = group.out(first + row);
      const V top = M::splat(tops[row]);
      const V factor = M::splat(factors[row]);
      for (std::int64_t i = 0; i < whole; i += M::lanes()) {
        M::store_whole(out + i, logarithm ? M::sub(M::sub(M::load_whole(x + i), top), factor)
                                          : M::mul(M::load(kept + i), factor));
      }
      if (rest.count == 0) continue;
      rest.store(out, logarithm ? M::sub(M::load(lasts[row]), factor) : M::mul(M::load(lasts[row]), factor));
    }
  }
}

/// Adds each sum to its total. What rounding drops from a finite total starts the next sum.
template <class T>
HWY_INLINE void carry(T* totals, T* sums, std::int64_t count) {
  using M = VectorRows<T>;
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    const auto total = M::add(M::load(totals + i), M::load(sums + i));
    const auto dropped = M::sub(M::load(sums + i), M::sub(total, M::load(totals + i)));
    M::store(sums + i, M::select(M::is_nan(dropped), M::zero(), dropped));
    M::store(totals + i, total);
  }
}

/// Sets the total of each column to the sum of `term(row, at)`.
template <class T, class Term>
HWY_INLINE void sum_columns(T* totals, std::int64_t length, std::int64_t count, const Term& term) {
  using M = VectorRows<T>;
  HWY_ALIGN T spare[SoftmaxLoops::max_columns];
  T* const sums = length > run_length ? spare : totals;
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    M::store(sums + i, M::zero());
    M::store(totals + i, M::zero());
  }
  for (std::int64_t row = 0; row < length;) {
    for (const std::int64_t end = std::min(length, row + run_length); row < end; ++row) {
      M::for_each(count, [&](auto at) HWY_ATTR {
        M::store(sums + at.index, M::add(M::load(sums + at.index), term(row, at)));
      });
    }
    if (sums != totals) carry(totals, sums, count);
  }
}

// It goes row by row, as memory lies, and keeps a number for each column.
template <class S, bool logarithm>
HWY_FLATTEN void normalize_columns(const SoftmaxGroup& given) {
  using T = Computed<S>;
  using M = VectorRows<T>;
  const Arrays<S> group{given};
  const std::int64_t count = group.count;
  HWY_ALIGN T tops[SoftmaxLoops::max_columns];
  HWY_ALIGN T factors[SoftmaxLoops::max_columns];
  for (std::int64_t i = 0; i < count; i += M::lanes()) M::store(tops + i, M::splat(lowest<T>));
  for (std::int64_t row = 0; row < group.length; ++row) {
    M::for_each(count, [&](auto at) HWY_ATTR {
      M::store(tops + at.index, M::larger(M::load(tops + at.index), at.load(group.x(row))));
    });
  }
  sum_columns(factors, group.length, count, [&](std::int64_t row, auto at) HWY_ATTR {
    const auto power = power_of<T>(M::sub(at.load(group.x(row)), M::load(tops + at.index)));
    if constexpr (!logarithm) at.store(group.kept(row, row * count), power);
    return power;
  });
  to_factors<T, logarithm>(factors, count);
  // Backwards, since the last rows are still in the cache.
  for (std::int64_t row = group.length; row-- > 0;) {
    M::for_each(count, [&](auto at) HWY_ATTR {
      const auto factor = M::load(factors + at.index);
      at.store(group.out(row), logarithm
                                   ? M::sub(M::sub(at.load(group.x(row)), M::load(tops + at.index)), factor)
                                   : M::mul(at.load(group.kept(row, row * count)), factor));
    });
  }
}

/// `total` is the line's sum of `g * y`, or for the logarithm of `g`.
template <class T, bool logarithm, class V>
HWY_INLINE V gradient_of(V g, V y, V total) {
  using M = VectorRows<T>;
  return logarithm ? M::sub(g, M::mul(M::exp(y), total)) : M::mul(M::sub(g, total), y);
}

template <class S, bool logarithm>
HWY_FLATTEN void backward_rows(const SoftmaxGroup& given) {
  using T = Computed<S>;
  using M = VectorRows<T>;
  using V = typename M::Value;
  constexpr std::int64_t most = 16;
  const Arrays<S> group{given};
  const std::int64_t length = group.length;
  const std::int64_t batch = length <= 64 ? most : std::max<std::int64_t>(1024 / length, 1);
  const std::int64_t run = run_length * M::lanes();
  T totals[most];
  for (std::int64_t first = 0; first < group.count; first += batch) {
    const std::int64_t rows = std::min(batch, group.count - first);
    for (std::int64_t row = 0; row < rows; ++row) {
      double sum = 0;
      for (std::int64_t i = 0; i < length; i += run) {
        const S* const g = group.x(first + row) + i;
        const S* const y = group.y(first + row) + i;
        sum += M::total(
            M::template fold<M::add>(std::min(run, length - i), M::zero(), [&](V part, auto at) HWY_ATTR {
              return logarithm ? M::add(part, at.load(g)) : M::fused(at.load(g), at.load(y), part);
            }));
      }
      totals[row] = static_cast<T>(sum);
    }
    for (std::int64_t row = first; row < first + rows; ++row) {
      const V total = M::splat(totals[row - first]);
      M::fill(group.out(row), length, [&](auto at) HWY_ATTR {
        return gradient_of<T, logarithm>(at.load(group.x(row)), at.load(group.y(row)), total);
      });
    }
  }
}

template <class S, bool logarithm>
HWY_FLATTEN void backward_columns(const SoftmaxGroup& given) {
  using T = Computed<S>;
  using M = VectorRows<T>;
  const Arrays<S> group{given};
  HWY_ALIGN T totals[SoftmaxLoops::max_columns];
  sum_columns(totals, group.length, group.count, [&](std::int64_t row, auto at) HWY_ATTR {
    return logarithm ? at.load(group.x(row)) : M::mul(at.load(group.x(row)), at.load(group.y(row)));
  });
  for (std::int64_t row = group.length; row-- > 0;) {
    M::for_each(group.count, [&](auto at) HWY_ATTR {
      at.store(group.out(row), gradient_of<T, logarithm>(at.load(group.x(row)), at.load(group.y(row)),
                                                         M::load(totals + at.index)));
    });
  }
}

template <class S, bool logarithm>
SoftmaxLoops loops_for(bool backward) {
  if (backward) return {backward_rows<S, logarithm>, backward_columns<S, logarithm>};
  return {normalize_rows<S, logarithm>, normalize_columns<S, logarithm>};
}

SoftmaxLoops choose_softmax_loops(ScalarType dtype, bool logarithm, bool backward) {
  return visit_dtype<dtypes::floating>(dtype, [&]<class S>() {
    return logarithm ? loops_for<S, true>(backward) : loops_for<S, false>(backward);
  });
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(choose_softmax_loops);

SoftmaxLoops softmax_loops(ScalarType dtype, bool logarithm, bool backward) {
  return HWY_DYNAMIC_DISPATCH(choose_softmax_loops)(dtype, logarithm, backward);
}

}  // namespace opyard::kernels::cpu
#endif
