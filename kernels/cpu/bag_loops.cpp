#include "kernels/cpu/bag_loops.h"

#include <algorithm>

#include <opyard/kernel/element.h>

// The loops keep vectors in arrays, so their size must be known. SSE4 is left out to shorten the build.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (OPYARD_SKIPPED_TARGETS | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/bag_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/cpu/widened_loads.inc"

/// Sums as many bands of `count` vectors as fit, from the column `first` on, and returns where they end.
template <class T, int count>
HWY_INLINE std::int64_t sum_bands(Computed<T>* totals, const BagRows& rows, std::int64_t first) {
  constexpr std::int64_t lookahead = 16;
  const SumTag<T> tag;
  constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(SumTag<T>()));
  const auto* const factors = static_cast<const Computed<T>*>(rows.factors);
  const bool is_plain = factors == nullptr && rows.padding_idx < 0 && rows.known == 0;
  for (; first + count * lanes <= rows.width; first += count * lanes) {
    const T* const band = static_cast<const T*>(rows.table) + first;
    hn::Vec<SumTag<T>> sums[count];
    HWY_UNROLL(8) for (auto& sum : sums) sum = hn::Zero(tag);
    for (std::int64_t i = 0; is_plain && i < rows.count; ++i) {
      const T* const row = band + rows.indices[i] * rows.stride;
      HWY_UNROLL(8) for (int k = 0; k < count; ++k) sums[k] = hn::Add(load_widened(row + k * lanes), sums[k]);
    }
    for (std::int64_t i = 0; !is_plain && i < rows.count; ++i) {
      if (rows.indices[i] == rows.padding_idx) continue;
      const T* const row = band + rows.indices[i] * rows.stride;
      if (i + lookahead < rows.known) {
        const T* const later = band + rows.indices[i + lookahead] * rows.stride;
        HWY_UNROLL(8)
        for (std::size_t k = 0; k < count * lanes; k += 64 / sizeof(T)) __builtin_prefetch(later + k);
      }
      const auto factor = hn::Set(tag, factors != nullptr ? factors[i] : 1);
      HWY_UNROLL(8)
      for (int k = 0; k < count; ++k) sums[k] = hn::MulAdd(load_widened(row + k * lanes), factor, sums[k]);
    }
    HWY_UNROLL(8) for (int k = 0; k < count; ++k) hn::StoreU(sums[k], tag, totals + first + k * lanes);
  }
  return first;
}

template <class T>
void sum_bag(void* results, const BagRows& rows) {
  using Sum = Computed<T>;
  auto* const totals = static_cast<Sum*>(results);
  std::int64_t first = 0;
  if constexpr (loads_vectors<T>)
    first = sum_bands<T, 1>(totals, rows, sum_bands<T, 4>(totals, rows, sum_bands<T, 8>(totals, rows, 0)));
  if (first == rows.width) return;
  std::fill(totals + first, totals + rows.width, 0);
  for (std::int64_t i = 0; i < rows.count; ++i) {
    if (rows.indices[i] == rows.padding_idx) continue;
    const T* const row = static_cast<const T*>(rows.table) + rows.indices[i] * rows.stride;
    const Sum factor = rows.factors != nullptr ? static_cast<const Sum*>(rows.factors)[i] : 1;
    for (std::int64_t k = first; k < rows.width; ++k) totals[k] += factor * static_cast<Sum>(row[k]);
  }
}

BagLoop target_bag_loop(ScalarType dtype) {
  return visit_dtype<dtypes::floating>(dtype, []<class T>() -> BagLoop { return sum_bag<T>; });
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(target_bag_loop);

BagLoop bag_loop(ScalarType dtype) { return HWY_DYNAMIC_DISPATCH(target_bag_loop)(dtype); }

}  // namespace opyard::kernels::cpu
#endif
