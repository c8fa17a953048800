#include "kernels/cpu/reduction_loops.h"

#include <algorithm>
#include <bit>
#include <concepts>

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

/// A statistic that is one operation over its terms. `OfTotals` is that operation on partial results.
template <class Op, class T, class OfTotals = Op>
struct Folded {
  static void each_row(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    auto* const values = static_cast<T*>(totals.values);
    fold_rows<Op, T>(values, nullptr, row_of<T>(patch, 0), patch.row_stride, rows, columns);
  }

  static void each_column(Totals totals, const Patch& patch, std::int64_t rows, std::int64_t columns) {
    auto* const values = static_cast<T*>(totals.values);
    const T* const data = row_of<T>(patch, 0);
    // Narrow dense rows are first read several at a time, as wide ones.
    constexpr std::int64_t room = 512;
    const auto together =
        static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::min(room / columns, rows / 8)));
    std::int64_t done = 0;
    if (patch.row_stride == columns && together >= 8) {
      alignas(64) T wide[room];
      fold_columns<Op, T>(wide, true, nullptr, data, together * columns, rows / together, together * columns);
      fold_columns<OfTotals, T>(values, true, nullptr, wide, columns, together, columns);
      done = rows - rows % together;
    }
    fold_columns<Op, T>(values, done == 0, nullptr, row_of<T>(patch, done), patch.row_stride, rows - done,
                        columns);
  }

  static void merge(Totals totals, Totals later, std::int64_t count, std::int64_t, std::int64_t) {
    const auto* const more = static_cast<const T*>(later.values);
    fold_columns<OfTotals, T>(static_cast<T*>(totals.values), false, nullptr, more, 0, 1, count);
  }
};

/// An extreme and its first place. The rectangle is still in the cache when it is searched for that.
template <bool largest, class T>
struct Located {
  using Values = Folded<Extreme<largest>, T>;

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
ReductionLoops loops_of(ScalarType dtype) {
  return {dtype, Loops::each_row, Loops::each_column, Loops::merge};
}

template <class Op>
ReductionLoops arithmetic_loops(ScalarType dtype) {
  using enum ScalarType;
  if (dtype == Float64) return loops_of<Folded<Op, double>>(Float64);
  if (is_floating_point(dtype)) return loops_of<Folded<Op, float>>(Float32);
  return loops_of<Folded<Op, std::uint64_t>>(Int64);  // Unsigned, so that it wraps.
}

template <bool largest, class T>
ReductionLoops extreme_loops_of(bool with_indices) {
  return with_indices ? loops_of<Located<largest, T>>(dtype_of<T>)
                      : loops_of<Folded<Extreme<largest>, T>>(dtype_of<T>);
}

template <bool largest>
ReductionLoops extreme_loops(bool with_indices, ScalarType dtype) {
  using enum ScalarType;
  if (dtype == Float64) return extreme_loops_of<largest, double>(with_indices);
  if (is_floating_point(dtype)) return extreme_loops_of<largest, float>(with_indices);
  if (dtype == Int64) return extreme_loops_of<largest, std::int64_t>(with_indices);
  if (with_indices || (dtype != Bool && dtype != UInt8)) {
    return extreme_loops_of<largest, std::int32_t>(with_indices);
  }
  return loops_of<Folded<Extreme<largest>, std::uint8_t>>(dtype);
}

ReductionLoops choose_loops(Statistic statistic, bool with_indices, ScalarType dtype) {
  switch (statistic) {
    case Statistic::Sum:
    case Statistic::Mean: return arithmetic_loops<Add>(dtype);
    case Statistic::Product: return arithmetic_loops<Multiply>(dtype);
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
  if (dtype == ScalarType::Float64) return loops_of<Folded<OfTerms<Op, term>, double, Op>>(dtype);
  return loops_of<Folded<OfTerms<Op, term>, float, Op>>(ScalarType::Float32);
}

ReductionLoops choose_term_loops(Statistic statistic, Term term, ScalarType dtype) {
  if (statistic == Statistic::Max) return loops_of_terms<Extreme<true>, Term::Magnitude>(dtype);
  if (term == Term::Magnitude) return loops_of_terms<Add, Term::Magnitude>(dtype);
  if (term == Term::Square) return loops_of_terms<Add, Term::Square>(dtype);
  if (term == Term::Nonzero) return loops_of_terms<Add, Term::Nonzero>(dtype);
  return loops_of_terms<Add, Term::Number>(dtype);
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(choose_loops);
HWY_EXPORT(choose_term_loops);

ReductionLoops reduction_loops(Statistic statistic, bool with_indices, ScalarType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_loops)(statistic, with_indices, dtype);
}

ReductionLoops term_loops(Statistic statistic, Term term, ScalarType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_term_loops)(statistic, term, dtype);
}

}  // namespace opyard::kernels::cpu
#endif
