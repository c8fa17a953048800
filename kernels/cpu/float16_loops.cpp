#include "kernels/cpu/float16_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/float16_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Where Highway emulates these conversions, it gets infinities, NaN and rounding wrong.
#undef OPYARD_NATIVE_FLOAT16
#define OPYARD_NATIVE_FLOAT16 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

#if OPYARD_NATIVE_FLOAT16
namespace hn = hwy::HWY_NAMESPACE;
constexpr hn::ScalableTag<float> wide;
constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> narrow;
constexpr std::int64_t lanes = hn::MaxLanes(wide);
#endif

void widen_row(float* to, const Float16* from, std::int64_t count) {
  std::int64_t i = 0;
#if OPYARD_NATIVE_FLOAT16
  for (; i + lanes <= count; i += lanes) {
    const auto halves = hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(from + i));
    hn::StoreU(hn::PromoteTo(wide, halves), wide, to + i);
  }
#endif
  for (; i < count; ++i) to[i] = from[i];
}

void narrow_row(Float16* to, const float* from, std::int64_t count) {
  std::int64_t i = 0;
#if OPYARD_NATIVE_FLOAT16
  for (; i + lanes <= count; i += lanes) {
    const auto halves = hn::DemoteTo(narrow, hn::LoadU(wide, from + i));
    hn::StoreU(halves, narrow, reinterpret_cast<hwy::float16_t*>(to + i));
  }
#endif
  for (; i < count; ++i) to[i] = Float16(from[i]);
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(widen_row);
HWY_EXPORT(narrow_row);

void widen_float16(float* to, const Float16* from, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(widen_row)(to, from, count);
}

void narrow_to_float16(Float16* to, const float* from, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(narrow_row)(to, from, count);
}

}  // namespace opyard::kernels::cpu
#endif
