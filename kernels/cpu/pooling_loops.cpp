#include "kernels/cpu/pooling_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/plans/dtype_groups.h"
#include "kernels/plans/scalar_math.h"

// SSE4 is left out because each target adds seconds to the build.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (OPYARD_SKIPPED_TARGETS | HWY_SSE4)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pooling_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using std::int64_t;

/// The windows of a run that a vector holds, one in each lane. The `Step` between them is 1 or 2.
template <class Tag, int64_t Step>
struct Lanes {
  using T = hn::TFromD<Tag>;

  /// With a step of 2, one blend gathers the elements and reads none past the last. The first half of the
  /// windows then has the even lanes, and the second half the odd ones.
  static HWY_INLINE auto load(const T* from) {
    const auto low = hn::LoadU(Tag(), from);
    return Step == 1 ? low : hn::OddEven(hn::LoadU(Tag(), from + hn::Lanes(Tag()) - 1), low);
  }

  /// Puts what came from `load` in the order of the windows.
  template <class Vector>
  static HWY_INLINE Vector in_order(Vector lanes) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (Step == 2) return hn::ConcatEven(hn::DFromV<Vector>(), hn::DupOdd(lanes), lanes);
#endif
    return lanes;
  }
};

// Highway's Ne is false for NaN on some CPUs, and its IsNaN takes no integers.
template <class Vector>
HWY_INLINE auto is_nan(Vector x) {
  if constexpr (std::integral<hn::TFromV<Vector>>) {
    return hn::Ne(x, x);
  } else {
    return hn::IsNaN(x);
  }
}

template <class T>
T lowest_of(const PoolOperands& operands) {
  return operands.has_integers ? static_cast<T>(operands.lowest) : -std::numeric_limits<T>::infinity();
}

/// Steps through the rows of the windows of a run: if `Deep`, slice after slice, and otherwise of just one.
template <bool Deep>
class WindowRow {
 public:
  HWY_INLINE explicit WindowRow(const WindowRun& run) : left_(run.rows), slices_(run.slices) {}

  HWY_INLINE bool is_valid() const { return left_ > 0; }
  HWY_INLINE void advance(const PoolSteps& steps, const WindowRun& run) {
    offset += steps.down;
    index += steps.index_down;
    if (--left_ > 0 || !Deep || --slices_ == 0) return;
    left_ = run.rows;
    offset += steps.back - run.rows * steps.down;
    index += steps.index_back - run.rows * steps.index_down;
  }

  int64_t offset = 0;
  int64_t index = 0;

 private:
  int64_t left_;
  int64_t slices_;
};

/// Takes `Count` vectors of windows at once, which then share the cost of the loops.
template <bool Deep, class Tag, int64_t Step, int64_t Count, class T>
HWY_INLINE void take_max(const PoolOperands& operands, const WindowRun& run, const T* from, int64_t window) {
  using L = Lanes<Tag, Step>;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));
  hn::Vec<Tag> best[Count];
  // What Max makes of NaN depends on the CPU, so NaNs are noted separately. With every bit set, a lane is
  // one.
  hn::Vec<Tag> nans[Count];
#pragma GCC unroll 4
  for (int64_t i = 0; i < Count; ++i) {
    best[i] = hn::Set(Tag(), lowest_of<T>(operands));
    nans[i] = hn::Zero(Tag());
  }
  for (WindowRow<Deep> row(run); row.is_valid(); row.advance(operands.steps, run)) {
    for (int64_t column = 0; column < run.columns; ++column) {
      const T* const first = from + row.offset + column * operands.steps.across;
#pragma GCC unroll 4
      for (int64_t i = 0; i < Count; ++i) {
        const auto x = L::load(first + i * lanes * Step);
        best[i] = hn::Max(best[i], x);
        nans[i] = hn::Or(nans[i], hn::VecFromMask(Tag(), is_nan(x)));
      }
    }
  }
  T* const to = static_cast<T*>(operands.values) + run.to + window;
#pragma GCC unroll 4
  for (int64_t i = 0; i < Count; ++i)
    hn::StoreU(L::in_order(hn::Or(best[i], nans[i])), Tag(), to + i * lanes);
}

template <bool Deep, class Tag, int64_t Step, int64_t Count, class T>
HWY_INLINE void find_max(const PoolOperands& operands, const WindowRun& run, const T* from, int64_t window) {
  using L = Lanes<Tag, Step>;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));
  const hn::RebindToSigned<Tag> integers;
  using Index = hn::TFromD<decltype(integers)>;
  hn::Vec<Tag> best[Count];
  hn::Vec<decltype(integers)> where[Count];
#pragma GCC unroll 4
  for (int64_t i = 0; i < Count; ++i) {
    best[i] = hn::Set(Tag(), lowest_of<T>(operands));
    where[i] = hn::Zero(integers);
  }
  for (WindowRow<Deep> row(run); row.is_valid(); row.advance(operands.steps, run)) {
    for (int64_t column = 0; column < run.columns; ++column) {
      const T* const first = from + row.offset + column * operands.steps.across;
      const auto here =
          hn::Set(integers, static_cast<Index>(row.index + column * operands.steps.index_across));
#pragma GCC unroll 4
      for (int64_t i = 0; i < Count; ++i) {
        const auto x = L::load(first + i * lanes * Step);
        const auto wins = hn::Or(hn::Gt(x, best[i]), is_nan(x));
        best[i] = hn::IfThenElse(wins, x, best[i]);
        where[i] = hn::IfThenElse(hn::RebindMask(integers, wins), here, where[i]);
      }
    }
  }
  Index within[Count * lanes];
#pragma GCC unroll 4
  for (int64_t i = 0; i < Count; ++i) {
    hn::StoreU(L::in_order(best[i]), Tag(), static_cast<T*>(operands.values) + run.to + window + i * lanes);
    hn::StoreU(L::in_order(where[i]), integers, within + i * lanes);
  }
  const int64_t step = run.index_step;
  const int64_t first = run.index + window * step;
  int64_t* const indices = operands.indices + run.to + window;
  for (int64_t lane = 0; lane < Count * lanes; ++lane) indices[lane] = first + lane * step + within[lane];
}

/// `find_max` for one large window, where a new maximum is rare enough for a branch.
template <bool Deep, class T>
HWY_INLINE void find_max_alone(const PoolOperands& operands, const WindowRun& run, const T* from,
                               int64_t window) {
  T best = lowest_of<T>(operands);
  int64_t where = 0;
  for (WindowRow<Deep> row(run); row.is_valid(); row.advance(operands.steps, run)) {
    for (int64_t column = 0; column < run.columns; ++column) {
      const T x = from[row.offset + column * operands.steps.across];
      if (!(x <= best)) [[unlikely]] {
        if (std::isnan(best) && !std::isnan(x)) continue;
        best = x;
        where = row.index + column * operands.steps.index_across;
      }
    }
  }
  static_cast<T*>(operands.values)[run.to + window] = best;
  operands.indices[run.to + window] = run.index + window * run.index_step + where;
}

/// `find_max` for one window, whose rows are adjacent elements and fill a vector. It returns false, having
/// written nothing, if there is a NaN.
template <bool Deep, class Tag, class T>
HWY_INLINE bool find_max_across(const PoolOperands& operands, const WindowRun& run, const T* from,
                                int64_t window) {
  const hn::RebindToSigned<Tag> integers;
  using Index = hn::TFromD<decltype(integers)>;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));
  auto best = hn::Set(Tag(), lowest_of<T>(operands));
  auto nans = hn::Zero(Tag());
  auto where = hn::Zero(integers);
  for (WindowRow<Deep> row(run); row.is_valid(); row.advance(operands.steps, run)) {
    for (int64_t next = 0; next < run.columns; next += lanes) {
      const int64_t column = std::min(next, run.columns - lanes);
      const auto x = hn::LoadU(Tag(), from + row.offset + column);
      const auto here = hn::Set(integers, static_cast<Index>(row.offset + column));
      where = hn::IfThenElse(hn::RebindMask(integers, hn::Gt(x, best)), here, where);
      best = hn::Max(best, x);
      nans = hn::Or(nans, hn::VecFromMask(Tag(), is_nan(x)));
    }
  }
  if (!hn::AllFalse(Tag(), is_nan(nans))) return false;
  const auto is_best = hn::RebindMask(integers, hn::Eq(best, hn::MaxOfLanes(Tag(), best)));
  const auto places = hn::IfThenElse(is_best, hn::Add(where, hn::Iota(integers, 0)),
                                     hn::Set(integers, std::numeric_limits<Index>::max()));
  const int64_t first = hn::GetLane(hn::MinOfLanes(integers, places));
  static_cast<T*>(operands.values)[run.to + window] = from[first];
  operands.indices[run.to + window] = run.index + window * run.index_step + first;
  return true;
}

template <bool Deep, class Tag, int64_t Step, int64_t Count, class T>
HWY_INLINE void take_mean(const PoolOperands& operands, const WindowRun& run, const T* from, int64_t window) {
  using L = Lanes<Tag, Step>;
  constexpr auto lanes = static_cast<int64_t>(hn::MaxLanes(Tag()));
  hn::Vec<Tag> totals[Count] = {};
  // A sum for each row keeps the error of a large window small.
  for (WindowRow<Deep> row(run); row.is_valid(); row.advance(operands.steps, run)) {
    hn::Vec<Tag> sums[Count] = {};
    for (int64_t column = 0; column < run.columns; ++column) {
      const T* const first = from + row.offset + column * operands.steps.across;
#pragma GCC unroll 4
      for (int64_t i = 0; i < Count; ++i) sums[i] = hn::Add(sums[i], L::load(first + i * lanes * Step));
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < Count; ++i) totals[i] = hn::Add(totals[i], sums[i]);
  }
  T* const to = static_cast<T*>(operands.values) + run.to + window;
  if constexpr (std::integral<T>) {
    *to = ScalarMath<T>::div(hn::GetLane(totals[0]), run.divisor);
  } else {
    const auto divisor = hn::Set(Tag(), static_cast<T>(run.divisor));
#pragma GCC unroll 4
    for (int64_t i = 0; i < Count; ++i)
      hn::StoreU(hn::Div(L::in_order(totals[i]), divisor), Tag(), to + i * lanes);
  }
}

/// The run has at least a vector of windows. Its last vector overlaps the one before, in place of a tail.
template <PoolKind Kind, bool Deep, class Tag, int64_t Step>
HWY_INLINE void pool_vectors(const PoolOperands& operands, const WindowRun& run) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(Tag()));
  const auto* const first = static_cast<const hn::TFromD<Tag>*>(operands.input) + run.from;
  int64_t next = 0;
  if constexpr (!Deep && hn::MaxLanes(Tag()) > 1 && (Kind != PoolKind::MaxWithIndices || Step == 1)) {
    for (; next + 4 * lanes <= run.count; next += 4 * lanes) {
      const auto* const from = first + next * Step;
      if constexpr (Kind == PoolKind::Max) take_max<Deep, Tag, Step, 4>(operands, run, from, next);
      if constexpr (Kind == PoolKind::MaxWithIndices) find_max<Deep, Tag, Step, 4>(operands, run, from, next);
      if constexpr (Kind == PoolKind::Mean) take_mean<Deep, Tag, Step, 4>(operands, run, from, next);
    }
  }
  for (; next < run.count; next += lanes) {
    const int64_t window = std::min(next, run.count - lanes);
    const auto* const from = first + window * run.step;
    if constexpr (Kind == PoolKind::Max) take_max<Deep, Tag, Step, 1>(operands, run, from, window);
    if constexpr (Kind == PoolKind::MaxWithIndices) find_max<Deep, Tag, Step, 1>(operands, run, from, window);
    if constexpr (Kind == PoolKind::Mean) take_mean<Deep, Tag, Step, 1>(operands, run, from, window);
  }
}

/// Uses vectors of `Count` lanes if the run is long enough, and otherwise narrower ones.
template <PoolKind Kind, bool Deep, class T, std::size_t Count>
HWY_INLINE void pool_with(const PoolOperands& operands, const WindowRun& run) {
  using Tag = hn::CappedTag<T, Count>;
  constexpr std::size_t lanes = hn::MaxLanes(Tag());
  if constexpr (lanes > 1) {
    const bool fills = run.count >= static_cast<int64_t>(lanes);
    if (fills && run.step == 2) return pool_vectors<Kind, Deep, Tag, 2>(operands, run);
    if (!fills || run.step != 1) return pool_with<Kind, Deep, T, (lanes > 4 ? 4 : 1)>(operands, run);
  }
  pool_vectors<Kind, Deep, Tag, 1>(operands, run);
}

template <PoolKind Kind, bool Deep, class T>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): it only chooses among the loops above.
void pool(const PoolOperands& shared, const WindowRun& given) {
  // Copies, since a vector store could change whatever is behind a reference.
  const PoolOperands operands = shared;
  const WindowRun run = given;
  if constexpr (Kind == PoolKind::MaxWithIndices && std::floating_point<T>) {
    // Where windows cannot share a vector, each fills its own. With these steps, an offset is also an index.
    const bool is_alone = run.count < 4 || run.step > 2;
    if (is_alone && run.columns >= 4 && run.rows > 0 && operands.steps.across == 1) {
      for (int64_t window = 0; window < run.count; ++window) {
        const T* const from = static_cast<const T*>(operands.input) + run.from + window * run.step;
        const bool is_done =
            run.columns >= 32
                ? find_max_across<Deep, hn::CappedTag<T, 32 / sizeof(T)>>(operands, run, from, window)
                : find_max_across<Deep, hn::CappedTag<T, 16 / sizeof(T)>>(operands, run, from, window);
        if (!is_done) find_max_alone<Deep>(operands, run, from, window);
      }
      return;
    }
    if (is_alone && run.slices * run.rows * run.columns >= 128) {
      for (int64_t window = 0; window < run.count; ++window)
        find_max_alone<Deep>(operands, run,
                             static_cast<const T*>(operands.input) + run.from + window * run.step, window);
      return;
    }
  }
  // The channels of a pixel fill the widest vectors.
  using Widest = hn::CappedTag<T, 64 / sizeof(T)>;
  if constexpr ((std::floating_point<T> ? hn::MaxLanes(Widest()) * sizeof(T) > (Deep ? 16 : 32)
                                        : Kind != PoolKind::Mean)) {
    if (run.step == 1 && run.count >= static_cast<int64_t>(hn::Lanes(Widest())))
      return pool_vectors<Kind, Deep, Widest, 1>(operands, run);
  }
  // Rows of images are short, so vectors of over 32 bytes would seldom be filled. Those of volumes are
  // shorter.
  pool_with<Kind, Deep, T, std::integral<T> ? 1 : (Deep ? 16 : 32) / sizeof(T)>(operands, run);
}

template <bool Deep>
PoolLoop loop_for(PoolKind kind, ScalarType dtype) {
  return visit_staging_dtype(dtype, [&]<class T>() -> PoolLoop {
    if (kind == PoolKind::Max) return pool<PoolKind::Max, Deep, T>;
    if (kind == PoolKind::Mean) return pool<PoolKind::Mean, Deep, T>;
    return pool<PoolKind::MaxWithIndices, Deep, T>;
  });
}

PoolLoop choose_loop(PoolKind kind, ScalarType dtype, bool is_deep) {
  return is_deep ? loop_for<true>(kind, dtype) : loop_for<false>(kind, dtype);
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(choose_loop);

PoolLoop pool_loop(PoolKind kind, ScalarType dtype, bool is_deep) {
  return HWY_DYNAMIC_DISPATCH(choose_loop)(kind, dtype, is_deep);
}

}  // namespace opyard::kernels::cpu
#endif
