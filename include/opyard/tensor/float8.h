#pragma once

#include <bit>
#include <cstdint>

namespace opyard {
namespace detail {

/// A float of 8 bits, as the OCP specification has them. It is for storage: arithmetic converts it to float.
/// Rounds to nearest even. With no infinity, the top exponent holds numbers too, and larger ones saturate.
template <unsigned MantissaBits, bool HasInfinity>
class Float8 {
 public:
  Float8() = default;
  constexpr explicit Float8(float value) noexcept : bits_(narrow(std::bit_cast<std::uint32_t>(value))) {}

  constexpr operator float() const noexcept {
    const std::uint32_t sign = (bits_ & 0x80U) << 24;
    const std::uint32_t magnitude = bits_ & 0x7FU;
    std::uint32_t wide = (magnitude << dropped_bits) + exponent_shift;
    if (magnitude > largest) wide = magnitude == overflow ? 0x7F800000 : 0x7FC00000;
    if (magnitude < 1U << MantissaBits)
      wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * step());
    return std::bit_cast<float>(sign | wide);
  }

 private:
  static constexpr unsigned dropped_bits = 23 - MantissaBits;
  static constexpr std::uint32_t bias = (1U << (6 - MantissaBits)) - 1;
  static constexpr std::uint32_t exponent_shift = (127 - bias) << 23;  // The difference of the biases.
  static constexpr std::uint32_t smallest_normal = exponent_shift + (1U << 23);
  static constexpr std::uint32_t largest = HasInfinity ? 0x7F - (1U << MantissaBits) : 0x7E;
  static constexpr std::uint32_t overflow = HasInfinity ? largest + 1 : largest;

  /// The distance between subnormal numbers.
  static constexpr float step() noexcept {
    return std::bit_cast<float>(smallest_normal - (MantissaBits << 23));
  }

  static constexpr std::uint8_t narrow(std::uint32_t wide) noexcept {
    const std::uint32_t sign = (wide >> 24) & 0x80U;
    const std::uint32_t magnitude = wide & 0x7FFFFFFFU;
    if (magnitude > 0x7F800000) return sign | 0x7FU;  // NaN
    if (magnitude < smallest_normal) {
      // Floats near this sum are one step apart, so the addition does the rounding.
      return sign |
             (std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + (step() * 0x1p23F)) & 0x7FU);
    }
    const std::uint32_t half = (1U << (dropped_bits - 1)) - 1 + ((magnitude >> dropped_bits) & 1U);
    const std::uint32_t rounded = (magnitude - exponent_shift + half) >> dropped_bits;
    return sign | (rounded > largest ? overflow : rounded);
  }

  std::uint8_t bits_;
};

}  // namespace detail

/// Three bits of mantissa, up to 448.
struct Float8E4M3FN : detail::Float8<3, false> {
  using Float8::Float8;
};

/// Two bits of mantissa, up to 57344, and infinities.
struct Float8E5M2 : detail::Float8<2, true> {
  using Float8::Float8;
};

}  // namespace opyard
