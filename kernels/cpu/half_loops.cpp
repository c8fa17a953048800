#include "kernels/cpu/half_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/half_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Words = hn::RebindToUnsigned<Floats>;
using HalfWords = hn::Rebind<std::uint16_t, Floats>;
using Halves = hn::Rebind<hwy::float16_t, Floats>;

// Where Highway emulates float16, it gets infinities, NaN and rounding wrong.
constexpr bool has_float16 = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX2;

/// How many of `count` elements whole vectors cover.
std::int64_t in_vectors(std::int64_t count) { return count - count % hn::Lanes(Floats()); }

void widen_float16(float* to, const Float16* from, std::int64_t count) {
  std::int64_t i = 0;
  for (; has_float16 && i < in_vectors(count); i += hn::Lanes(Floats())) {
    const auto halves = hn::LoadU(Halves(), reinterpret_cast<const hwy::float16_t*>(from + i));
    hn::StoreU(hn::PromoteTo(Floats(), halves), Floats(), to + i);
  }
  for (; i < count; ++i) to[i] = from[i];
}

void narrow_to_float16(Float16* to, const float* from, std::int64_t count) {
  std::int64_t i = 0;
  for (; has_float16 && i < in_vectors(count); i += hn::Lanes(Floats())) {
    const auto halves = hn::DemoteTo(Halves(), hn::LoadU(Floats(), from + i));
    hn::StoreU(halves, Halves(), reinterpret_cast<hwy::float16_t*>(to + i));
  }
  for (; i < count; ++i) to[i] = Float16(from[i]);
}

void widen_bfloat16(float* to, const BFloat16* from, std::int64_t count) {
  std::int64_t i = 0;
  for (; i < in_vectors(count); i += hn::Lanes(Floats())) {
    const auto halves = hn::LoadU(HalfWords(), reinterpret_cast<const std::uint16_t*>(from + i));
    hn::StoreU(hn::BitCast(Floats(), hn::ShiftLeft<16>(hn::PromoteTo(Words(), halves))), Floats(), to + i);
  }
  for (; i < count; ++i) to[i] = from[i];
}

// Highway's own conversion truncates. This one rounds to nearest even.
void narrow_to_bfloat16(BFloat16* to, const float* from, std::int64_t count) {
  std::int64_t i = 0;
  for (; i < in_vectors(count); i += hn::Lanes(Floats())) {
    const auto floats = hn::LoadU(Floats(), from + i);
    const auto bits = hn::BitCast(Words(), floats);
    const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(Words(), 1));
    const auto rounded = hn::Add(hn::Add(bits, is_odd), hn::Set(Words(), 0x7FFF));
    const auto quiet_nan = hn::Or(bits, hn::Set(Words(), 0x400000));
    const auto wide = hn::IfThenElse(hn::RebindMask(Words(), hn::IsNaN(floats)), quiet_nan, rounded);
    hn::StoreU(hn::TruncateTo(HalfWords(), hn::ShiftRight<16>(wide)), HalfWords(),
               reinterpret_cast<std::uint16_t*>(to + i));
  }
  for (; i < count; ++i) to[i] = BFloat16(from[i]);
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(widen_float16);
HWY_EXPORT(narrow_to_float16);
HWY_EXPORT(widen_bfloat16);
HWY_EXPORT(narrow_to_bfloat16);

void convert_halves(float* to, const Float16* from, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(widen_float16)(to, from, count);
}

void convert_halves(Float16* to, const float* from, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(narrow_to_float16)(to, from, count);
}

void convert_halves(float* to, const BFloat16* from, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(widen_bfloat16)(to, from, count);
}

void convert_halves(BFloat16* to, const float* from, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(narrow_to_bfloat16)(to, from, count);
}

}  // namespace opyard::kernels::cpu
#endif
