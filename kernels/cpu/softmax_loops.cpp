// Each line is shifted by its largest element, so that no power overflows. NaN needs no care: it reaches the
// sum, and from there the whole line.

#include "kernels/cpu/softmax_loops.h"

#include <algorithm>
#include <limits>

#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/softmax_loops.cpp"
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

/// The most terms that one lane adds up before it starts afresh, which keeps long sums accurate.
constexpr std::int64_t run_length = 128;

template <class T>
constexpr T lowest = -std::numeric_limits<T>::infinity();

/// The sum of `exp(x - top)` over whole vectors. Softmax also keeps the terms, in `out`.
template <class T, bool logarithm, class V>
HWY_INLINE double sum_of_powers(T* out, const T* x, std::int64_t length, V top) {
  using M = VectorRows<T>;
  double total = 0;
  for (std::int64_t i = 0; i < length;) {
    V sum = M::zero();
    for (const std::int64_t end = std::min(length, i + run_length * M::lanes()); i < end; i += M::lanes()) {
      const V power = M::exp(M::sub(M::load(x + i), top));
      if constexpr (!logarithm) M::store(out + i, power);
      sum = M::add(sum, power);
    }
    total += M::total(sum);
  }
  return total;
}

template <class T, bool logarithm>
HWY_INLINE void normalize_row(T* out, const T* x, std::int64_t length) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  const V filler = M::splat(lowest<T>);
  const V top = M::largest(M::template fold<M::larger>(
      length, filler, [&](V most, auto at) HWY_ATTR { return M::larger(most, at.load(x, filler)); }));

  // The rest stays in a register, since a masked store is slow to read back.
  const std::int64_t whole = length - length % M::lanes();
  const typename M::Rest rest{whole, length - whole};
  double total = sum_of_powers<T, logarithm>(out, x, whole, top);
  V last = M::zero();
  if (rest.count > 0) {
    const V shifted = M::sub(rest.load(x, filler), top);
    const V power = M::exp(shifted);
    total += M::total(power);
    last = logarithm ? shifted : power;
  }

  const V factor = M::splat(logarithm ? std::log(static_cast<T>(total)) : 1 / static_cast<T>(total));
  for (std::int64_t i = 0; i < whole; i += M::lanes()) {
    M::store(out + i,
             logarithm ? M::sub(M::sub(M::load(x + i), top), factor) : M::mul(M::load(out + i), factor));
  }
  if (rest.count > 0) rest.store(out, logarithm ? M::sub(last, factor) : M::mul(last, factor));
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

// It goes row by row, as memory lies, and keeps a number for each column.
template <class T, bool logarithm>
HWY_FLATTEN void normalize_columns(void* results, const void* inputs, std::int64_t length, std::int64_t count,
                                   std::int64_t stride) {
  using M = VectorRows<T>;
  T* const out = static_cast<T*>(results);
  const T* const x = static_cast<const T*>(inputs);
  HWY_ALIGN T tops[SoftmaxLoops::max_columns];
  HWY_ALIGN T sums[SoftmaxLoops::max_columns];
  HWY_ALIGN T totals[SoftmaxLoops::max_columns];
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    M::store(tops + i, M::splat(lowest<T>));
    M::store(sums + i, M::zero());
    M::store(totals + i, M::zero());
  }

  for (std::int64_t row = 0; row < length; ++row) {
    M::for_each(count, [&](auto at) HWY_ATTR {
      M::store(tops + at.index, M::larger(M::load(tops + at.index), at.load(x + row * stride)));
    });
  }

  for (std::int64_t row = 0; row < length;) {
    for (const std::int64_t end = std::min(length, row + run_length); row < end; ++row) {
      M::for_each(count, [&](auto at) HWY_ATTR {
        const auto power = M::exp(M::sub(at.load(x + row * stride), M::load(tops + at.index)));
        if constexpr (!logarithm) at.store(out + row * stride, power);
        M::store(sums + at.index, M::add(M::load(sums + at.index), power));
      });
    }
    carry(totals, sums, count);
  }

  T* const factors = sums;
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    M::store(factors + i, logarithm ? M::log(M::load(totals + i)) : M::div(M::splat(1), M::load(totals + i)));
  }
  // Backwards, since the last rows are still in the cache.
  for (std::int64_t row = length; row-- > 0;) {
    M::for_each(count, [&](auto at) HWY_ATTR {
      const auto factor = M::load(factors + at.index);
      at.store(out + row * stride,
               logarithm ? M::sub(M::sub(at.load(x + row * stride), M::load(tops + at.index)), factor)
                         : M::mul(at.load(out + row * stride), factor));
    });
  }
}

/// Shorter rows would spend their time combining lanes, so they are turned into columns.
constexpr std::int64_t min_row_length = 24;

template <class T, bool logarithm>
HWY_NOINLINE void normalize_short_rows(T* out, const T* x, std::int64_t length, std::int64_t count) {
  constexpr std::int64_t width = 64;
  HWY_ALIGN T turned[min_row_length * width];
  for (std::int64_t first = 0; first < count; first += width) {
    const std::int64_t rows = std::min(width, count - first);
    for (std::int64_t i = 0; i < length; ++i) {
      for (std::int64_t row = 0; row < rows; ++row) turned[i * width + row] = x[(first + row) * length + i];
    }
    normalize_columns<T, logarithm>(turned, turned, length, rows, width);
    for (std::int64_t i = 0; i < length; ++i) {
      for (std::int64_t row = 0; row < rows; ++row) out[(first + row) * length + i] = turned[i * width + row];
    }
  }
}

template <class T, bool logarithm>
HWY_FLATTEN void normalize_rows(void* results, const void* inputs, std::int64_t length, std::int64_t count) {
  T* const out = static_cast<T*>(results);
  const T* const x = static_cast<const T*>(inputs);
  if (length < min_row_length) {
    normalize_short_rows<T, logarithm>(out, x, length, count);
    return;
  }
  for (std::int64_t start = 0; start < count * length; start += length) {
    normalize_row<T, logarithm>(out + start, x + start, length);
  }
}

/// `total` is the line's sum of `g * y`, or for the logarithm of `g`.
template <class T, bool logarithm, class V>
HWY_INLINE V gradient_of(V g, V y, V total) {
  using M = VectorRows<T>;
  return logarithm ? M::sub(g, M::mul(M::exp(y), total)) : M::mul(M::sub(g, total), y);
}

template <class T, bool logarithm>
HWY_FLATTEN void backward_rows(void* results, const void* gradients, const void* outputs, std::int64_t length,
                               std::int64_t count) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  for (std::int64_t start = 0; start < count * length; start += length) {
    T* const out = static_cast<T*>(results) + start;
    const T* const g = static_cast<const T*>(gradients) + start;
    const T* const y = static_cast<const T*>(outputs) + start;
    const std::int64_t run = run_length * M::lanes();
    double sum = 0;
    for (std::int64_t i = 0; i < length; i += run) {
      sum += M::total(
          M::template fold<M::add>(std::min(run, length - i), M::zero(), [&](V part, auto at) HWY_ATTR {
            return logarithm ? M::add(part, at.load(g + i)) : M::fused(at.load(g + i), at.load(y + i), part);
          }));
    }
    const V total = M::splat(sum);
    M::for_each(length, [&](auto at) HWY_ATTR {
      at.store(out, gradient_of<T, logarithm>(at.load(g), at.load(y), total));
    });
  }
}

template <class T, bool logarithm>
HWY_FLATTEN void backward_columns(void* results, const void* gradients, const void* outputs,
                                  std::int64_t length, std::int64_t count, std::int64_t stride,
                                  std::int64_t y_stride) {
  using M = VectorRows<T>;
  T* const out = static_cast<T*>(results);
  const T* const g = static_cast<const T*>(gradients);
  const T* const y = static_cast<const T*>(outputs);
  HWY_ALIGN T sums[SoftmaxLoops::max_columns];
  HWY_ALIGN T totals[SoftmaxLoops::max_columns];
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    M::store(sums + i, M::zero());
    M::store(totals + i, M::zero());
  }
  for (std::int64_t row = 0; row < length;) {
    for (const std::int64_t end = std::min(length, row + run_length); row < end; ++row) {
      M::for_each(count, [&](auto at) HWY_ATTR {
        const auto sum = M::load(sums + at.index);
        const auto term = at.load(g + row * stride);
        M::store(sums + at.index,
                 logarithm ? M::add(sum, term) : M::fused(term, at.load(y + row * y_stride), sum));
      });
    }
    carry(totals, sums, count);
  }
  for (std::int64_t row = length; row-- > 0;) {
    M::for_each(count, [&](auto at) HWY_ATTR {
      at.store(out + row * stride,
               gradient_of<T, logarithm>(at.load(g + row * stride), at.load(y + row * y_stride),
                                         M::load(totals + at.index)));
    });
  }
}

template <class T, bool logarithm>
constexpr SoftmaxLoops loops{normalize_rows<T, logarithm>, normalize_columns<T, logarithm>,
                             backward_rows<T, logarithm>, backward_columns<T, logarithm>};

const SoftmaxLoops* choose_softmax_loops(ScalarType dtype, bool logarithm) {
  if (dtype == ScalarType::Float64) return logarithm ? &loops<double, true> : &loops<double, false>;
  return logarithm ? &loops<float, true> : &loops<float, false>;
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(choose_softmax_loops);

const SoftmaxLoops& softmax_loops(ScalarType dtype, bool logarithm) {
  return *HWY_DYNAMIC_DISPATCH(choose_softmax_loops)(dtype, logarithm);
}

}  // namespace opyard::kernels::cpu
#endif
