#pragma once

// Random numbers as pure functions of a seed and a position, on the host or a CUDA device. So any thread can
// compute any element, and every backend gives the same ones.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/plans/scalar_math.h"

namespace opyard::kernels {

/// 128 random bits.
struct RandomBlock {
  std::uint32_t words[4];

  OPYARD_HOST_DEVICE std::uint64_t half(int index) const {
    return std::uint64_t{words[2 * index + 1]} << 32 | words[2 * index];
  }

  /// One of four floats or of two doubles, from 0 up to but not including 1.
  template <class T>
  OPYARD_HOST_DEVICE T fraction(int index) const {
    if constexpr (sizeof(T) == 4) {
      return static_cast<T>(words[index] >> 8) * 0x1p-24F;
    } else {
      return static_cast<T>(half(index) >> 11) * 0x1p-53;
    }
  }
};

/// The blocks of a seed, from the position `first` on.
struct RandomStream {
  std::uint64_t seed;
  std::uint64_t first;

  /// Philox4x32-10, of Salmon, Moraes, Dror and Shaw. The seed is its key, and the position its counter.
  OPYARD_HOST_DEVICE RandomBlock operator[](std::uint64_t index) const {
    const std::uint64_t counter = first + index;
    RandomBlock x{{low(counter), high(counter), 0, 0}};
    for (std::uint32_t round = 0; round < 10; ++round) {
      const std::uint64_t a = std::uint64_t{0xD2511F53} * x.words[0];
      const std::uint64_t b = std::uint64_t{0xCD9E8D57} * x.words[2];
      x = {{high(b) ^ x.words[1] ^ (low(seed) + round * 0x9E3779B9), low(b),
            high(a) ^ x.words[3] ^ (high(seed) + round * 0xBB67AE85), low(a)}};
    }
    return x;
  }

 private:
  OPYARD_HOST_DEVICE static std::uint32_t low(std::uint64_t bits) { return static_cast<std::uint32_t>(bits); }
  OPYARD_HOST_DEVICE static std::uint32_t high(std::uint64_t bits) { return low(bits >> 32); }
};

// A distribution turns a block into `per_block` numbers. Element `i` of a tensor, in row-major order, is
// number `i % per_block` of block `i / per_block`.

template <class T>
struct Uniform {
  using Number = T;
  static constexpr int per_block = sizeof(RandomBlock) / sizeof(T);

  T from;
  T width;
  T last;  ///< The largest result, which rounding would otherwise carry to the end of the range.

  OPYARD_HOST_DEVICE void draw(T* out, const RandomBlock& block) const {
    for (int i = 0; i < per_block; ++i) {
      const T number = from + block.fraction<T>(i) * width;
      out[i] = number < last ? number : last;
    }
  }
};

/// Two standard normal floats from two words, by the method of Box and Muller. It is plain arithmetic with no
/// branch, which compiles to vector code and gives the same bits on every backend.
[[gnu::always_inline]] OPYARD_HOST_DEVICE inline void normal_pair(float* out, std::uint32_t first,
                                                                  std::uint32_t second) {
  const auto as_float = [](std::int32_t bits) { return __builtin_bit_cast(float, bits); };
  // The logarithm of a fraction, which is `2^power` times a number from the root of 1/2 to that of 2.
  const float fraction = 1 - static_cast<float>(static_cast<std::int32_t>(first >> 8)) * 0x1p-24F;
  const auto bits = __builtin_bit_cast(std::int32_t, fraction);
  const std::int32_t power = (bits - 0x3F3504F3) >> 23;
  const float near_one = as_float(bits - power * (1 << 23));
  const float s = (near_one - 1) / (near_one + 1);
  const float q = s * s;
  const float atanh = s + s * q * (1.0F / 3 + q * (1.0F / 5 + q * (1.0F / 7 + q * (1.0F / 9))));
  const float radius = std::sqrt(static_cast<float>(power) * (-2 * std::numbers::ln2_v<float>)-4 * atanh);

  // The angle is some quarter turns, and `x` more.
  const auto steps = static_cast<std::int32_t>(second >> 8);
  const std::int32_t quarters = (steps + (1 << 21)) >> 22;
  const float x = static_cast<float>(steps - (quarters << 22)) * (std::numbers::pi_v<float> * 0x1p-23F);
  const float y = x * x;
  const float sine = x - x * y * (1.0F / 6 - y * (1.0F / 120 - y * (1.0F / 5040 - y * (1.0F / 362880))));
  const float cosine = 1 - y * (0.5F - y * (1.0F / 24 - y * (1.0F / 720 - y * (1.0F / 40320))));
  const auto odd = static_cast<float>(quarters & 1);
  const float signed_radius = radius * static_cast<float>(1 - (quarters & 2));
  out[0] = signed_radius * ((1 - odd) * cosine - odd * sine);
  out[1] = signed_radius * ((1 - odd) * sine + odd * cosine);
}

/// By that method in float64 too.
template <class T>
struct Normal {
  using Number = T;
  static constexpr int per_block = sizeof(RandomBlock) / sizeof(T);

  T mean;
  T deviation;

  OPYARD_HOST_DEVICE void draw(T* out, const RandomBlock& block) const {
    if constexpr (sizeof(T) == 4) {
      normal_pair(out, block.words[0], block.words[1]);
      normal_pair(out + 2, block.words[2], block.words[3]);
    } else {
      const T radius = std::sqrt(-2 * std::log(1 - block.fraction<T>(0)));
      const T angle = 2 * std::numbers::pi_v<T> * block.fraction<T>(1);
      out[0] = radius * std::cos(angle);
      out[1] = radius * std::sin(angle);
    }
    for (int i = 0; i < per_block; ++i) out[i] = mean + deviation * out[i];
  }
};

/// `count` integers from `lowest` on. There are at most 2^32, so with half a block each none has a bias above
/// 2^-32.
struct FewIntegers {
  using Number = std::int64_t;
  static constexpr int per_block = 2;
  static constexpr std::uint64_t most = std::uint64_t{1} << 32;

  std::int64_t lowest;
  std::uint64_t count;

  OPYARD_HOST_DEVICE std::int64_t from_bits(std::uint64_t bits) const {
    return lowest + static_cast<std::int64_t>(__uint128_t{count} * bits >> 64);
  }
  OPYARD_HOST_DEVICE void draw(std::int64_t* out, const RandomBlock& block) const {
    for (int i = 0; i < per_block; ++i) out[i] = from_bits(block.half(i));
  }
};

/// Any integers from `lowest` to `highest`. Each takes a whole block, so that none has a bias above 2^-64.
struct Integers {
  using Number = std::int64_t;
  static constexpr int per_block = 1;

  std::int64_t lowest;
  std::int64_t highest;

  OPYARD_HOST_DEVICE void draw(std::int64_t* out, const RandomBlock& block) const {
    const auto start = static_cast<std::uint64_t>(lowest);
    const std::uint64_t span = static_cast<std::uint64_t>(highest) - start;
    const auto times_count = [&](std::uint64_t bits) { return __uint128_t{span} * bits + bits; };
    // The whole part of their count times a fraction of 128 bits.
    const __uint128_t offset = (times_count(block.half(1)) + (times_count(block.half(0)) >> 64)) >> 64;
    *out = static_cast<std::int64_t>(start + static_cast<std::uint64_t>(offset));
  }
};

}  // namespace opyard::kernels
