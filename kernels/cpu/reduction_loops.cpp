#include "kernels/cpu/reduction_loops.h"

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <limits>

// The folds keep vectors in arrays, so their size must be known. Arm has NEON for them. SSE4 is left
// out because each target adds seconds to the build.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reduction_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/cpu/widened_loads.inc"
// It builds on that.
#include "kernels/cpu/vector_folds.inc"

struct OfElements {
  static constexpr bool has_centers = false;
  template <class V>
  static HWY_INLINE V term(V element, V /*center*/) {
    return element;
  }
};

struct Add : OfElements {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Add(a, b);
  }
};

struct Multiply : OfElements {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    return hn::Mul(a, b);
  }
};

/// A lane of 64 bits holds a complex64.
struct MultiplyComplex : OfElements {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    const hn::DFromV<V> d;
#if HWY_TARGET == HWY_SCALAR
    const auto [ar, ai] = std::bit_cast<std::array<float, 2>>(hn::GetLane(a));
    const auto [br, bi] = std::bit_cast<std::array<float, 2>>(hn::GetLane(b));
    return hn::Set(d, std::bit_cast<std::uint64_t>(std::array{ar * br - ai * bi, ai * br + ar * bi}));
#else
    const hn::Repartition<float, hn::DFromV<V>> parts;
    const auto x = hn::BitCast(parts, a);
    const auto y = hn::BitCast(parts, b);
    const auto direct = hn::Mul(x, hn::DupEven(y));
    const auto crossed = hn::Mul(hn::Reverse2(parts, x), hn::DupOdd(y));
    return hn::BitCast(d, hn::OddEven(hn::Add(direct, crossed), hn::Sub(direct, crossed)));
#endif
  }
};

/// NaN beats every number.
template <bool largest>
struct Extreme : OfElements {
  template <class V>
  static HWY_INLINE V combine(V a, V b) {
    if constexpr (std::floating_point<hn::TFromV<V>>) {
      return hn::IfThenElse(hn::Or(largest ? hn::Lt(a, b) : hn::Lt(b, a), hn::IsNaN(b)), b, a);
    } else {
      return largest ? hn::Max(a, b) : hn::Min(a, b);
    }
  }
};

template <bool squared>
struct AddDistances : Add {
  static constexpr bool has_centers = true;
  template <class V>
  static HWY_INLINE V term(V element, V center) {
    const V distance = hn::Sub(element, center);
    return squared ? hn::Mul(distance, distance) : distance;
  }
};

template <class Base, Term kind>
struct OfTerms : Base {
  template <class V>
  static HWY_INLINE V term(V element, V /*center*/) {
    if constexpr (kind == Term::Square) return hn::Mul(element, element);
    if constexpr (kind == Term::Magnitude) return hn::Abs(element);
    const hn::DFromV<V> d;
    if constexpr (kind == Term::Nonzero)
      return hn::IfThenZeroElse(hn::Eq(element, hn::Zero(d)), hn::Set(d, 1));
    return hn::IfThenZeroElse(hn::IsNaN(element), element);
  }
};

template <class T>
HWY_INLINE const T* row_of(const Patch& patch, std::int64_t row) {
  return static_cast<const T*>(patch.data) + row * patch.row_stride;
}

template <class Op, class T>
void merge_totals(Totals totals, Totals later, std::int64_t count, std::int64_t, std::int64_t) {
  const auto* const more = static_cast<const T*>(later.values);
  fold_columns<Op, T>(static_cast<T*>(totals.values), false, nullptr, more, 0, 1, count);
}

/// A statistic that is one operation over its terms. `OfTotals` is that operation on partial results.
template <class Op, class T, class S = T, class OfTotals = Op>
struct Folded {
  using Total = T;
  static constexpr std::int64_t min_row = lanes<Wide<T>>;
  static constexpr auto merge = merge_totals<OfTotals, T>;

  static void interleaved(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns,
                          std::int64_t width) {
    auto* const values = static_cast<T*>(totals.values);
    fold_rows<Op, T>(values, nullptr, row_of<S>(patch, 0), patch.row_stride, rows, columns, width);
  }

  static void each_row(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    interleaved(totals, patch, rows, columns, 1);
  }

  static void each_column(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    auto* const values = static_cast<T*>(totals.values);
    const S* const data = row_of<S>(patch, 0);
    // Narrow dense rows are read several at a time, as wide ones.
    constexpr std::int64_t room = 512;
    const auto together =
        static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::min(room / columns, rows / 8)));
    if (patch.row_stride != columns || together < 8) {
      fold_columns<Op, T>(values, true, nullptr, data, patch.row_stride, rows, columns);
      return;
    }
    alignas(64) T wide[room];
    const std::int64_t width = together * columns;
    const std::int64_t rest = (rows & (together - 1)) * columns;
    fold_columns<Op, T>(wide, true, nullptr, data, width, rows / together, width);
    fold_columns<Op, T>(wide, false, nullptr, data + rows * columns - rest, 0, 1, rest);
    for (std::int64_t half = width / 2; half >= 4 * columns; half /= 2)
      fold_columns<OfTotals, T>(wide, false, nullptr, wide + half, 0, 1, half);
    fold_columns<OfTotals, T>(values, true, nullptr, wide, columns, 4, columns);
  }
};

/// An extreme and its first place. The rectangle is still in the cache when it is searched for that.
template <bool largest, class T>
struct Located {
  using Total = T;
  using Values = Folded<Extreme<largest>, T>;
  static constexpr std::int64_t min_row = 2 * lanes<Wide<T>>;
  static constexpr std::nullptr_t interleaved = nullptr;

  /// Where an element is the extreme. There is a NaN only if the extreme is one.
  template <class V>
  static HWY_INLINE auto matches(V element, V extreme) {
    if constexpr (std::floating_point<T>) {
      return hn::Or(hn::Eq(element, extreme), hn::IsNaN(element));
    } else {
      return hn::Eq(element, extreme);
    }
  }

  static void each_row(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    Values::each_row(totals, patch, rows, columns);
    for (std::int64_t row = 0; row < rows; ++row) {
      T& value = static_cast<T*>(totals.values)[row];
      const T* const data = row_of<T>(patch, row);
      const std::int64_t place = find(data, columns, value);
      static_cast<std::int64_t*>(totals.extras)[row] = place;
      value = data[place];  // A zero has the sign of the one that was found.
    }
  }

  static HWY_INLINE std::int64_t find(const T* data, std::int64_t count, T extreme) {
    const Wide<T> d;
    const std::int64_t last = count - lanes<Wide<T>>;
    for (std::int64_t next = 0; last >= 0 && next < count; next += lanes<Wide<T>>) {
      const std::int64_t i = std::min(next, last);
      const auto found = matches(hn::LoadU(d, data + i), hn::Set(d, extreme));
      if (!hn::AllFalse(d, found)) return i + hn::FindFirstTrue(d, found);
    }
    const Single<T> one;
    return static_cast<std::int64_t>(hn::GetLane(find_lanes(one, data, 1, count, hn::Set(one, extreme))));
  }

  /// For each lane, the first of `count` vectors that matches. Every T holds such a number exactly.
  template <class D>
  static HWY_INLINE hn::Vec<D> find_lanes(D d, const T* data, std::int64_t step, std::int64_t count,
                                          hn::Vec<D> extremes) {
    auto found = hn::Zero(d);
    auto place = hn::Set(d, static_cast<T>(count));
    for (std::int64_t i = count; i-- > 0;) {
      place = hn::Sub(place, hn::Set(d, 1));
      found = hn::IfThenElse(matches(hn::LoadU(d, data + i * step), extremes), place, found);
    }
    return found;
  }

  static void each_column(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    Values::each_column(totals, patch, rows, columns);
    if (columns < lanes<Wide<T>>) {
      find_rows(Single<T>(), totals, patch, rows, columns);
    } else {
      find_rows(Wide<T>(), totals, patch, rows, columns);
    }
  }

  template <class D>
  static HWY_INLINE void find_rows(D d, Totals totals, const Patch& patch, std::int64_t rows,
                                   std::int64_t columns) {
    auto* const values = static_cast<T*>(totals.values);
    auto* const places = static_cast<std::int64_t*>(totals.extras);
    for (std::int64_t next = 0; next < columns; next += lanes<D>) {
      const std::int64_t i = std::min(next, columns - lanes<D>);
      const auto extremes = hn::LoadU(d, values + i);
      T found[lanes<D>];
      hn::StoreU(find_lanes(d, row_of<T>(patch, 0) + i, patch.row_stride, rows, extremes), d, found);
      std::copy_n(found, lanes<D>, places + i);
    }
    for (std::int64_t i = 0; i < columns; ++i) values[i] = row_of<T>(patch, places[i])[i];
  }

  static void merge(Totals totals, Totals later, std::int64_t count, std::int64_t terms, std::int64_t) {
    auto* const values = static_cast<T*>(totals.values);
    auto* const places = static_cast<std::int64_t*>(totals.extras);
    for (std::int64_t i = 0; i < count; ++i) {
      const T a = values[i];
      const T b = static_cast<const T*>(later.values)[i];
      const bool stays = __builtin_isnan(static_cast<double>(a)) || (largest ? a >= b : a <= b);
      const std::int64_t later_place = terms + static_cast<const std::int64_t*>(later.extras)[i];
      values[i] = stays ? a : b;
      places[i] = stays ? places[i] : later_place;
    }
  }
};

/// Means, and squared distances from them. Two passes over each rectangle, and Chan's formula between them,
/// lose nothing to cancellation. Means are measured from the first term, so equal terms give exactly 0.
struct Moments {
  using Total = double;
  static constexpr std::int64_t min_row = 2 * lanes<Wide<double>>;
  static constexpr std::nullptr_t interleaved = nullptr;

  static void each_row(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    auto* const squares = static_cast<double*>(totals.values);
    auto* const means = static_cast<double*>(totals.extras);
    const auto* const data = row_of<double>(patch, 0);
    for (std::int64_t i = 0; i < rows; ++i) means[i] = *row_of<double>(patch, i);
    fold_rows<AddDistances<false>>(squares, means, data, patch.row_stride, rows, columns);
    for (std::int64_t i = 0; i < rows; ++i) means[i] += squares[i] / static_cast<double>(columns);
    fold_rows<AddDistances<true>>(squares, means, data, patch.row_stride, rows, columns);
  }

  static void each_column(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    auto* const squares = static_cast<double*>(totals.values);
    auto* const means = static_cast<double*>(totals.extras);
    const auto* const data = row_of<double>(patch, 0);
    fold_columns<AddDistances<false>>(squares, true, data, data, patch.row_stride, rows, columns);
    for (std::int64_t i = 0; i < columns; ++i) means[i] = data[i] + squares[i] / static_cast<double>(rows);
    fold_columns<AddDistances<true>>(squares, true, means, data, patch.row_stride, rows, columns);
  }

  static void merge(Totals totals, Totals later, std::int64_t count, std::int64_t terms,
                    std::int64_t later_terms) {
    auto* const squares = static_cast<double*>(totals.values);
    auto* const means = static_cast<double*>(totals.extras);
    const double share = static_cast<double>(later_terms) / static_cast<double>(terms + later_terms);
    const double weight = share * static_cast<double>(terms);
    for (std::int64_t i = 0; i < count; ++i) {
      const double gap = static_cast<const double*>(later.extras)[i] - means[i];
      means[i] += gap * share;
      squares[i] += static_cast<const double*>(later.values)[i] + gap * gap * weight;
    }
  }
};

template <class Loops>
ReductionLoops loops_of(ScalarType source, ScalarType dtype) {
  return {source,
          dtype,
          lanes<Wide<typename Loops::Total>>,
          Loops::min_row,
          Loops::each_row,
          Loops::each_column,
          Loops::interleaved,
          Loops::merge};
}

template <class Loops>
ReductionLoops loops_of(ScalarType dtype) {
  return loops_of<Loops>(dtype, dtype);
}

/// Without vectors, widening in registers gains nothing.
constexpr bool has_vectors = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;

/// Unless it `reads_halves`, those are widened a tile at a time.
template <class Op, class OfTotals, bool reads_halves>
ReductionLoops floating_loops(ScalarType dtype) {
  using enum ScalarType;
  if (dtype == Float64) return loops_of<Folded<Op, double, double, OfTotals>>(Float64);
  if constexpr (reads_halves && has_vectors) {
    if (dtype == BFloat16) return loops_of<Folded<Op, float, opyard::BFloat16, OfTotals>>(dtype, Float32);
  }
  if constexpr (reads_halves && has_vectors && loads_vectors<opyard::Float16>) {
    if (dtype == Float16) return loops_of<Folded<Op, float, opyard::Float16, OfTotals>>(dtype, Float32);
  }
  return loops_of<Folded<Op, float, float, OfTotals>>(Float32);
}

template <bool largest, class T>
ReductionLoops extreme_loops_of(bool with_indices) {
  return with_indices ? loops_of<Located<largest, T>>(dtype_of<T>)
                      : loops_of<Folded<Extreme<largest>, T>>(dtype_of<T>);
}

template <bool largest>
ReductionLoops extreme_loops(bool with_indices, ScalarType dtype) {
  using enum ScalarType;
  if (is_floating_point(dtype) && !with_indices)
    return floating_loops<Extreme<largest>, Extreme<largest>, true>(dtype);
  if (dtype == Float64) return loops_of<Located<largest, double>>(Float64);
  if (is_floating_point(dtype)) return loops_of<Located<largest, float>>(Float32);
  if (dtype == Int64) return extreme_loops_of<largest, std::int64_t>(with_indices);
  if (!with_indices && (dtype == Bool || dtype == UInt8))
    return loops_of<Folded<Extreme<largest>, std::uint8_t>>(dtype);
  if constexpr (has_vectors) {
    if (!with_indices && dtype == Int8) return loops_of<Folded<Extreme<largest>, std::int8_t>>(dtype);
    if (!with_indices && dtype == Int16) return loops_of<Folded<Extreme<largest>, std::int16_t>>(dtype);
  }
  return extreme_loops_of<largest, std::int32_t>(with_indices);
}

// Integers are unsigned, so that they wrap.

ReductionLoops sum_loops(ScalarType dtype) {
  using enum ScalarType;
  if (is_floating_point(dtype)) return floating_loops<Add, Add, true>(dtype);
  constexpr DtypeSet narrow = has_vectors ? Bool | UInt8 | Int8 | Int16 | Int32 : DtypeSet(Bool);
  if (!narrow.contains(dtype)) return loops_of<Folded<Add, std::uint64_t>>(Int64);
  return visit_dtype<narrow>(
      dtype, [&]<class S>() { return loops_of<Folded<Add, std::uint64_t, S>>(dtype, Int64); });
}

ReductionLoops product_loops(ScalarType dtype) {
  using enum ScalarType;
  if (is_floating_point(dtype)) return floating_loops<Multiply, Multiply, false>(dtype);
  if (dtype == Complex64) return loops_of<Folded<MultiplyComplex, std::uint64_t>>(dtype);
  if (dtype == Bool) return extreme_loops<false>(false, dtype);
  if constexpr (has_vectors) {
    if (element_size(dtype) <= 2) return loops_of<Folded<Multiply, std::uint16_t>>(Int16);
    if (dtype == Int32) return loops_of<Folded<Multiply, std::uint32_t>>(Int32);
  }
  return loops_of<Folded<Multiply, std::uint64_t>>(Int64);
}

ReductionLoops choose_loops(Statistic statistic, bool with_indices, ScalarType dtype) {
  switch (statistic) {
    case Statistic::Sum:
    case Statistic::Mean: return sum_loops(dtype);
    case Statistic::Product: return product_loops(dtype);
    case Statistic::Max:
    case Statistic::Any: return extreme_loops<true>(with_indices, dtype);
    case Statistic::Min:
    case Statistic::All: return extreme_loops<false>(with_indices, dtype);
    case Statistic::Variance: break;
  }
  return loops_of<Moments>(ScalarType::Float64);
}

template <class Op, Term term>
ReductionLoops loops_of_terms(ScalarType dtype) {
  // The driver checks a sum of squares by that of the magnitudes, in the same tiles.
  constexpr bool reads_halves = std::same_as<Op, Add> && term != Term::Nonzero;
  return floating_loops<OfTerms<Op, term>, Op, reads_halves>(dtype);
}

ReductionLoops choose_term_loops(Statistic statistic, Term term, ScalarType dtype) {
  if (statistic == Statistic::Max) return loops_of_terms<Extreme<true>, Term::Magnitude>(dtype);
  if (term == Term::Magnitude) return loops_of_terms<Add, Term::Magnitude>(dtype);
  if (term == Term::Square) return loops_of_terms<Add, Term::Square>(dtype);
  if (term == Term::Nonzero) return loops_of_terms<Add, Term::Nonzero>(dtype);
  return loops_of_terms<Add, Term::Number>(dtype);
}

template <class D, class T>
HWY_INLINE bool finish_vectors(D d, T* totals, std::int64_t count, const Finishing& finishing) {
  const auto divisor = hn::Set(d, static_cast<T>(finishing.divisor));
  const auto least = hn::Set(d, static_cast<T>(finishing.least));
  const bool divides = finishing.divisor != 1;
  const bool takes_root = finishing.takes_root;
  auto are_sound = hn::FirstN(d, lanes<D>);
  for (std::int64_t i = 0; i < count; i += lanes<D>) {
    auto value = hn::LoadU(d, totals + i);
    if (divides) value = hn::Div(value, divisor);
    if (takes_root) value = hn::Sqrt(value);
    if (divides || takes_root) hn::StoreU(value, d, totals + i);
    const auto size = hn::Abs(value);
    are_sound = hn::And(
        are_sound, hn::And(hn::Ge(size, least), hn::Le(size, hn::Set(d, std::numeric_limits<T>::max()))));
  }
  return hn::AllTrue(d, are_sound);
}

template <class T>
HWY_INLINE bool finish_as(T* totals, std::int64_t count, const Finishing& finishing) {
  const std::int64_t whole = count & -lanes<Wide<T>>;
  const bool are_sound = whole == 0 || finish_vectors(Wide<T>(), totals, whole, finishing);
  return finish_vectors(Single<T>(), totals + whole, count - whole, finishing) && are_sound;
}

bool finish_floats(void* totals, ScalarType dtype, std::int64_t count, const Finishing& finishing) {
  return dtype == ScalarType::Float64 ? finish_as(static_cast<double*>(totals), count, finishing)
                                      : finish_as(static_cast<float*>(totals), count, finishing);
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(choose_loops);
HWY_EXPORT(choose_term_loops);
HWY_EXPORT(finish_floats);

bool finish_totals(void* totals, ScalarType dtype, std::int64_t count, const Finishing& finishing) {
  return HWY_DYNAMIC_DISPATCH(finish_floats)(totals, dtype, count, finishing);
}

ReductionLoops reduction_loops(Statistic statistic, bool with_indices, ScalarType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_loops)(statistic, with_indices, dtype);
}

ReductionLoops term_loops(Statistic statistic, Term term, ScalarType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_term_loops)(statistic, term, dtype);
}

}  // namespace opyard::kernels::cpu
#endif
