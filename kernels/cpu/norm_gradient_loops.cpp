#include "kernels/cpu/norm_gradient_loops.h"

#include <algorithm>

#include "kernels/cpu/patch.h"
#include "kernels/plans/scalar_math.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/norm_gradient_loops.cpp"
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

/// `gradient(start, at)` loads from the block at `start`. Blocks keep long sums accurate.
template <class T, class Gradient>
HWY_INLINE GradientSums<double> sums_of(const T* x, std::int64_t count, T centre, const Gradient& gradient) {
  using M = VectorRows<T>;
  constexpr std::int64_t block = 2048;
  const auto centres = M::splat(centre);
  GradientSums<double> sums{};
  for (std::int64_t start = 0; start < count; start += block) {
    auto plain = M::zero();
    auto centred = M::zero();
    M::for_each(std::min(block, count - start), [&](auto at) HWY_ATTR {
      const auto g = gradient(start, at);
      plain = M::add(plain, g);
      centred = M::fused(g, M::sub(at.load(x + start, centres), centres), centred);
    });
    sums.plain += M::total(plain);
    sums.centred += M::total(centred);
  }
  return sums;
}

template <class T>
HWY_FLATTEN GradientSums<double> sum(const T* g, const T* x, std::int64_t count, T centre) {
  return sums_of(x, count, centre, [g](std::int64_t start, auto at) HWY_ATTR { return at.load(g + start); });
}

template <class T>
HWY_FLATTEN void combine(T* out, const T* g, const T* x, std::int64_t count, const GradientTerms<T>& terms) {
  using M = VectorRows<T>;
  const auto scale = M::splat(terms.scale);
  const auto centre = M::splat(terms.centre);
  const auto slope = M::splat(terms.slope);
  const auto shift = M::splat(terms.shift);
  M::for_each(count, [&](auto at) HWY_ATTR {
    const auto correction = x == nullptr ? shift : M::fused(M::sub(at.load(x), centre), slope, shift);
    at.store(out, M::fused(at.load(g), scale, correction));
  });
}

template <class T>
HWY_FLATTEN void add_each(const GradientSums<T*>& sums, const T* g, const T* x, std::int64_t count,
                          const T* centres) {
  using M = VectorRows<T>;
  M::for_each(count, [=](auto at) HWY_ATTR {
    const auto gradient = at.load(g);
    at.store(sums.plain, M::add(at.load(sums.plain), gradient));
    at.store(sums.centred, M::fused(gradient, M::sub(at.load(x), at.load(centres)), at.load(sums.centred)));
  });
}

template <class T>
HWY_FLATTEN void combine_each(T* out, const T* g, const T* x, std::int64_t count,
                              const GradientTerms<const T*>& terms) {
  using M = VectorRows<T>;
  M::for_each(count, [=](auto at) HWY_ATTR {
    const auto distance = x == nullptr ? M::zero() : M::sub(at.load(x), at.load(terms.centre));
    at.store(out, M::fused(at.load(g), at.load(terms.scale),
                           M::fused(distance, at.load(terms.slope), at.load(terms.shift))));
  });
}

template <class T>
HWY_FLATTEN void layer_norm(T* out, const GradientSums<T*>& sums, const T* g, const T* x, std::int64_t count,
                            const T* weight, T mean, T rstd) {
  using M = VectorRows<T>;
  const GradientSums<double> row = sums_of(x, count, mean, [=](std::int64_t start, auto at) HWY_ATTR {
    return M::mul(at.load(g + start), at.load(weight + start));
  });
  const double share = -1 / static_cast<double>(count);
  const auto shift = static_cast<T>(row.plain * share);
  const auto slope = static_cast<T>(row.centred * share * rstd);
  M::for_each(count, [=](auto at) HWY_ATTR {
    const auto gradient = at.load(g);
    const auto normalized = M::mul(M::sub(at.load(x), M::splat(mean)), M::splat(rstd));
    const auto correction = M::fused(normalized, M::splat(slope), M::splat(shift));
    at.store(out, M::mul(M::fused(gradient, at.load(weight), correction), M::splat(rstd)));
    at.store(sums.plain, M::add(at.load(sums.plain), gradient));
    at.store(sums.centred, M::fused(gradient, normalized, at.load(sums.centred)));
  });
}

template <class T>
constexpr NormGradientLoops<T> loops{sum<T>, combine<T>, add_each<T>, combine_each<T>, layer_norm<T>};

const NormGradientLoops<float>* float_gradient_loops() { return &loops<float>; }
const NormGradientLoops<double>* double_gradient_loops() { return &loops<double>; }

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(float_gradient_loops);
HWY_EXPORT(double_gradient_loops);

template <>
const NormGradientLoops<float>& norm_gradient_loops() {
  return *HWY_DYNAMIC_DISPATCH(float_gradient_loops)();
}
template <>
const NormGradientLoops<double>& norm_gradient_loops() {
  return *HWY_DYNAMIC_DISPATCH(double_gradient_loops)();
}

}  // namespace opyard::kernels::cpu
#endif
