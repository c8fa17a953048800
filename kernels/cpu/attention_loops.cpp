#include "kernels/cpu/attention_loops.h"

#include <algorithm>
#include <limits>

#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/attention_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): the included files use it.

#include "kernels/cpu/vector_math.inc"
// Each builds on the one before.
#include "kernels/cpu/vector_functions.inc"
#include "kernels/cpu/vector_rows.inc"

namespace {

template <class T>
HWY_FLATTEN Powers<T> exponentiate(T* row, std::int64_t count, T scale, const T* mask) {
  using M = VectorRows<T>;
  using V = typename M::Value;
  constexpr T hidden = -std::numeric_limits<T>::infinity();
  const V filler = M::splat(hidden);
  const V most = M::template fold<M::larger>(count, filler, [&](V so_far, auto at) HWY_ATTR {
    V score = M::fused(at.load(row), M::splat(scale), mask != nullptr ? at.load(mask) : M::zero());
    // The lanes past the last score are hidden, so that the next pass can take whole vectors.
    if constexpr (std::same_as<decltype(at), typename M::Rest>) {
      M::store(row + at.index, score);
      score = at.load(row, filler);
    }
    M::store(row + at.index, score);
    return M::larger(so_far, score);
  });
  const T largest = M::first(M::largest(most));
  const T shift = largest == hidden ? 0 : largest;

  V totals = M::zero();
  for (std::int64_t i = 0; i < count; i += M::lanes()) {
    const V power = M::exp(M::sub(M::load(row + i), M::splat(shift)));
    M::store(row + i, power);
    totals = M::add(totals, power);
  }
  return {shift, M::total(totals)};
}

ScoreLoop<float> float32_loop() { return exponentiate<float>; }
ScoreLoop<double> float64_loop() { return exponentiate<double>; }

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
