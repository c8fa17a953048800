#pragma once

#include <bit>
#include <cstdint>

namespace opyard {

/// An IEEE binary16 number. It is for storage: arithmetic converts it to float. Rounds to nearest even.
class Float16 {
 public:
  Float16() = default;
  constexpr explicit Float16(float value) noexcept : bits_(narrow(std::bit_cast<std::uint32_t>(value))) {}

  constexpr operator float() const noexcept {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16;
    const std::uint32_t magnitude = bits_ & 0x7FFFU;
    std::uint32_t wide = (magnitude << 13) + exponent_shift;
    if (magnitude >= 0x7C00) wide += exponent_shift;  // Infinities and NaN keep an exponent of all ones.
    if (magnitude < 0x0400) wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return std::bit_cast<float>(sign | wide);
  }

 private:
  static constexpr std::uint32_t exponent_shift = (127U - 15U) << 23;  // The difference of the biases.

  static constexpr std::uint16_t narrow(std::uint32_t wide) noexcept {
    const std::uint32_t sign = (wide >> 16) & 0x8000U;
    const std::uint32_t magnitude = wide & 0x7FFFFFFFU;
    if (magnitude > 0x7F800000) return sign | 0x7E00U;   // NaN
    if (magnitude >= 0x47800000) return sign | 0x7C00U;  // 65536 and up
    if (magnitude < 0x38800000) {
      // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
      return sign | (std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7FFU);
    }
    return sign | ((magnitude - exponent_shift + 0xFFFU + ((magnitude >> 13) & 1U)) >> 13);
  }

  std::uint16_t bits_;
};

/// The upper half of a float. It is for storage: arithmetic converts it to float. Rounds to nearest even.
class BFloat16 {
 public:
  BFloat16() = default;
  constexpr explicit BFloat16(float value) noexcept : bits_(narrow(std::bit_cast<std::uint32_t>(value))) {}

  constexpr operator float() const noexcept { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

 private:
  static constexpr std::uint16_t narrow(std::uint32_t wide) noexcept {
    if ((wide & 0x7FFFFFFFU) > 0x7F800000) return (wide >> 16) | 0x40U;  // Rounding could make NaN infinite.
    return (wide + 0x7FFFU + ((wide >> 16) & 1U)) >> 16;
  }

  std::uint16_t bits_;
};

}  // namespace opyard
