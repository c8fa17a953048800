#include "kernels/cpu/philox_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/philox_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {
namespace {

void fill_philox_blocks(RandomBlock* out, RandomStream stream, std::int64_t count) {
  std::int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  // The rounds of RandomStream. Each word is the low half of a lane, whose high half is passed over.
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<std::uint64_t> tag;
  const hn::ScalableTag<std::uint32_t> words;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  const auto low_half = hn::Set(tag, 0xFFFFFFFF);
  for (; i + lanes <= count; i += lanes) {
    auto x0 = hn::Add(hn::Set(tag, stream.first + i), hn::Iota(tag, 0));
    auto x1 = hn::ShiftRight<32>(x0);
    auto x2 = hn::Zero(tag);
    auto x3 = x2;
#pragma GCC unroll 10
    for (std::uint64_t round = 0; round < 10; ++round) {
      const auto a = hn::MulEven(hn::BitCast(words, x0), hn::Set(words, 0xD2511F53));
      const auto b = hn::MulEven(hn::BitCast(words, x2), hn::Set(words, 0xCD9E8D57));
      x0 = hn::Xor(hn::ShiftRight<32>(b), hn::Xor(x1, hn::Set(tag, stream.seed + round * 0x9E3779B9)));
      x2 =
          hn::Xor(hn::ShiftRight<32>(a), hn::Xor(x3, hn::Set(tag, (stream.seed >> 32) + round * 0xBB67AE85)));
      x1 = b;
      x3 = a;
    }
    hn::StoreInterleaved2(hn::Or(hn::And(x0, low_half), hn::ShiftLeft<32>(x1)),
                          hn::Or(hn::And(x2, low_half), hn::ShiftLeft<32>(x3)), tag,
                          reinterpret_cast<std::uint64_t*>(out + i));
  }
#endif
  for (; i < count; ++i) out[i] = stream[i];
}

void draw_normal_floats(float* __restrict out, Normal<float> normal, const RandomBlock* blocks,
                        std::int64_t count) {
  const auto* const words = reinterpret_cast<const std::uint32_t*>(blocks);
  for (std::int64_t i = 0; i < 2 * count; ++i) normal_pair(out + 2 * i, words[2 * i], words[2 * i + 1]);
  for (std::int64_t i = 0; i < 4 * count; ++i) out[i] = normal.mean + normal.deviation * out[i];
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(fill_philox_blocks);
HWY_EXPORT(draw_normal_floats);

void fill_blocks(RandomBlock* out, RandomStream stream, std::int64_t first, std::int64_t count) {
  stream.first += first;
  HWY_DYNAMIC_DISPATCH(fill_philox_blocks)(out, stream, count);
}

void draw_blocks(float* out, Normal<float> normal, const RandomBlock* blocks, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(draw_normal_floats)(out, normal, blocks, count);
}

}  // namespace opyard::kernels::cpu
#endif
