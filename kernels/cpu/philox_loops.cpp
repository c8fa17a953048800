#include "kernels/cpu/philox_loops.h"

#include <algorithm>

#include "kernels/cpu/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/philox_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opyard::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;  // NOLINT(misc-unused-alias-decls): the scalar target has no use for it.

#include "kernels/cpu/vector_math.inc"
// Second, since it builds on VectorMath.
#include "kernels/cpu/vector_functions.inc"

OPYARD_SLEEF(cos, u10, OPYARD_RAW)
OPYARD_SLEEF(sin, u10, OPYARD_RAW)

namespace {

void fill_philox_blocks(RandomBlock* out, RandomStream stream, std::int64_t count) {
  std::int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  // The rounds of RandomStream. Each word is the low half of a lane, whose high half is passed over.
  const hn::ScalableTag<std::uint64_t> tag;
  const hn::ScalableTag<std::uint32_t> words;
  const auto lanes = static_cast<std::int64_t>(hn::Lanes(tag));
  const auto low_half = hn::Set(tag, 0xFFFFFFFF);
  std::uint64_t keys[10][2];
  for (std::uint64_t round = 0; round < 10; ++round) {
    keys[round][0] = stream.seed + round * 0x9E3779B9;
    keys[round][1] = (stream.seed >> 32) + round * 0xBB67AE85;
  }
  // Each round waits for the one before, so several vectors take turns.
  constexpr std::int64_t turns = 3;
  for (; count >= turns * lanes && i < count; i += turns * lanes) {
    i = std::min(i, count - turns * lanes);
    hn::Vec<decltype(tag)> x[turns][4];
#pragma GCC unroll 4
    for (std::int64_t j = 0; j < turns; ++j) {
      x[j][0] = hn::Add(hn::Set(tag, stream.first + i + j * lanes), hn::Iota(tag, 0));
      x[j][1] = hn::ShiftRight<32>(x[j][0]);
      x[j][2] = x[j][3] = hn::Zero(tag);
    }
#pragma GCC unroll 1
    for (const auto& key : keys) {
#pragma GCC unroll 4
      for (auto& y : x) {
        const auto a = hn::MulEven(hn::BitCast(words, y[0]), hn::Set(words, 0xD2511F53));
        const auto b = hn::MulEven(hn::BitCast(words, y[2]), hn::Set(words, 0xCD9E8D57));
        y[0] = hn::Xor(hn::ShiftRight<32>(b), hn::Xor(y[1], hn::Set(tag, key[0])));
        y[2] = hn::Xor(hn::ShiftRight<32>(a), hn::Xor(y[3], hn::Set(tag, key[1])));
        y[1] = b;
        y[3] = a;
      }
    }
#pragma GCC unroll 4
    for (std::int64_t j = 0; j < turns; ++j) {
      hn::StoreInterleaved2(hn::Or(hn::And(x[j][0], low_half), hn::ShiftLeft<32>(x[j][1])),
                            hn::Or(hn::And(x[j][2], low_half), hn::ShiftLeft<32>(x[j][3])), tag,
                            reinterpret_cast<std::uint64_t*>(out + i + j * lanes));
    }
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

/// `Normal<double>::draw`, on vectors. The last is padded, so that no number depends on its position.
void draw_normal_doubles(double* out, Normal<double> normal, const RandomBlock* blocks, std::int64_t count) {
  using M = VectorFunctions<double>;
  constexpr std::int64_t piece = 64;
  for (std::int64_t first = 0; first < count; first += piece) {
    const std::int64_t length = std::min(piece, count - first);
    double pairs[2][piece] = {};
    for (std::int64_t i = 0; i < length; ++i) {
      pairs[0][i] = 1 - blocks[first + i].fraction<double>(0);
      pairs[1][i] = 2 * std::numbers::pi * blocks[first + i].fraction<double>(1);
    }
    for (std::int64_t i = 0; i < length; i += M::lanes()) {
      const auto radius = M::sqrt(M::mul(M::splat(-2), M::log(M::load(pairs[0] + i))));
      const auto angle = M::load(pairs[1] + i);
      M::store(pairs[0] + i, M::mul(radius, sleef_cos<double>(angle)));
      M::store(pairs[1] + i, M::mul(radius, sleef_sin<double>(angle)));
    }
    for (std::int64_t i = 0; i < length; ++i) {
      out[2 * (first + i)] = normal.mean + normal.deviation * pairs[0][i];
      out[2 * (first + i) + 1] = normal.mean + normal.deviation * pairs[1][i];
    }
  }
}

}  // namespace
}  // namespace opyard::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opyard::kernels::cpu {

HWY_EXPORT(fill_philox_blocks);
HWY_EXPORT(draw_normal_floats);
HWY_EXPORT(draw_normal_doubles);

void fill_blocks(RandomBlock* out, RandomStream stream, std::int64_t first, std::int64_t count) {
  stream.first += first;
  HWY_DYNAMIC_DISPATCH(fill_philox_blocks)(out, stream, count);
}

void draw_blocks(float* out, Normal<float> normal, const RandomBlock* blocks, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(draw_normal_floats)(out, normal, blocks, count);
}

void draw_blocks(double* out, Normal<double> normal, const RandomBlock* blocks, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(draw_normal_doubles)(out, normal, blocks, count);
}

}  // namespace opyard::kernels::cpu
#endif
