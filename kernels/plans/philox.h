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

/// By the method of Box and Muller.
template <class T>
struct Normal {
  using Number = T;
  static constexpr int per_block = sizeof(RandomBlock) / sizeof(T);

  T mean;
  T deviation;

  OPYARD_HOST_DEVICE void draw(T* out, const RandomBlock& block) const {
    for (int i = 0; i < per_block; i += 2) {
      const T radius = std::sqrt(-2 * std::log(1 - block.fraction<T>(i)));
      const T angle = 2 * std::numbers::pi_v<T> * block.fraction<T>(i + 1);
      out[i] = mean + deviation * (radius * std::cos(angle));
      out[i + 1] = mean + deviation * (radius * std::sin(angle));
    }
  }
};

/// The integers from `lowest` to `highest`. Each takes a whole block, so that no range has a bias above
/// 2^-64.
struct Integers {
  using Number = std::int64_t;
  static constexpr int per_block = 1;

  std::int64_t lowest;
  std::int64_t highest;

  OPYARD_HOST_DEVICE void draw(std::int64_t* out, const RandomBlock& block) const {
    const auto start = static_cast<std::uint64_t>(lowest);
    const __uint128_t count = __uint128_t{static_cast<std::uint64_t>(highest) - start} + 1;
    // The whole part of `count` times a fraction of 128 bits.
    const __uint128_t offset = (count * block.half(1) + (count * block.half(0) >> 64)) >> 64;
    *out = static_cast<std::int64_t>(start + static_cast<std::uint64_t>(offset));
  }
};

}  // namespace opyard::kernels
