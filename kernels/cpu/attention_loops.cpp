#include "kernels/cpu/attention_loops.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/common/scalar_math.h"
#include "kernels/cpu/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#include "kernels/cpu/vector_math.inc"
// Each builds on the one before.
#include "kernels/cpu/vector_functions.inc"
#include "kernels/cpu/vector_rows.inc"

namespace {

template <class T>
HWY_FLATTEN T softmax_of_scores(T* row, std::int64_t count, T scale, const T* mask) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  constexpr T hidden = -std::numeric_limits<T>::infinity();
  const V filler = M::splat(hidden);
  M::for_each(count, [&](auto at) HWY_ATTR {
    const V score = M::mul(at.load(row), M::splat(scale));
    M::store(row + at.index, mask != nullptr ? M::add(score, at.load(mask)) : score);
  });
  // With the rest of the last vector hidden, the other passes take only whole ones.
  M::store(row + count, filler);
  const std::int64_t whole = (count + M::lanes() - 1) / M::lanes() * M::lanes();
  const T largest = M::first(M::largest(M::template fold<M::larger>(
      whole, filler, [&](V most, auto at) HWY_ATTR { return M::larger(most, at.load(row, filler)); })));
  const T shift = largest == hidden ? 0 : largest;

  V totals = M::zero();
  for (std::int64_t i = 0; i < whole; i += M::lanes()) {
    const V weight = M::exp(M::sub(M::load(row + i), M::splat(shift)));
    M::store(row + i, weight);
    totals = M::add(totals, weight);
  }
  const T total = M::total(totals);
  if (total == 0) return 0;
  const V factor = M::splat(1 / total);
  for (std::int64_t i = 0; i < whole; i += M::lanes()) M::store(row + i, M::mul(M::load(row + i), factor));
  return shift + std::log(total);
}

ScoreLoop<float> float32_loop() { return softmax_of_scores<float>; }
ScoreLoop<double> float64_loop() { return softmax_of_scores<double>; }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(float32_loop);
HWY_EXPORT(float64_loop);

template <>
ScoreLoop<float> score_loop() {
  return HWY_DYNAMIC_DISPATCH(float32_loop)();
}

template <>
ScoreLoop<double> score_loop() {
  return HWY_DYNAMIC_DISPATCH(float64_loop)();
}

}  // namespace opyard::kernels::cpu
#endif
